// Changes to accounts, users and QOS while jobs use them.
#pragma once

#include <optional>

#include "core/state.h"

namespace weft {

absl::Status EditAccounts(State& state, const Caller& caller, const AccountEdit& typed);

// The stored accounts with the caller in all that are open to them. Nothing if they are already.
std::optional<Accounts> WithCallerEnrolled(const Snapshot& live, const Caller& caller);
// Makes that so.
void Enrol(State& state, const Caller& caller);

}  // namespace weft
