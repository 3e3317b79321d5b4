// Changes to accounts, users and QOS while jobs use them.
#pragma once

#include <optional>

#include "state/state.h"

namespace weft {

// An edit, planned on a snapshot. Planning is slow for a large tree, so it can run on any thread.
struct AccountChange {
  std::shared_ptr<const AccountTree> before;
  Accounts stored;
  std::shared_ptr<const AccountTree> tree;
  std::vector<RawUsage> usage;
  // Whether it only changes users' defaults and rights, on which no job depends.
  bool only_users = false;
};
absl::StatusOr<AccountChange> PlanAccountChange(const Snapshot& snapshot, const Caller& caller,
                                                const AccountEdit& typed);
// Returns Aborted if the accounts have changed since the snapshot. The caller then plans the edit
// again.
absl::Status ApplyAccountChange(State& state, AccountChange change);

// Adds the caller to every account that is open to all users, or to one of their Unix groups.
void Enrol(State& state, const Caller& caller);

}  // namespace weft
