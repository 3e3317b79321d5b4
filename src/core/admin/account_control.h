// Changes to accounts, users and QOS while jobs use them.
#pragma once

#include <optional>

#include "state/state.h"

namespace weft {

// An edit, worked out on a snapshot: that takes long in a large tree, and any thread can do it.
struct AccountChange {
  std::shared_ptr<const AccountTree> before;
  Accounts stored;
  std::shared_ptr<const AccountTree> tree;
  std::vector<UsageOrder> usage;
  bool only_users =
      false;  // It changes users' defaults and rights, on which no queued job depends.
};
absl::StatusOr<AccountChange> PlanAccountChange(const Snapshot& snapshot, const Caller& caller,
                                                const AccountEdit& typed);
// Aborted if the accounts have changed since the snapshot. The edit is then to be planned again.
absl::Status ApplyAccountChange(State& state, AccountChange change);

// Adds the caller to every account that is open to them.
void Enrol(State& state, const Caller& caller);

}  // namespace weft
