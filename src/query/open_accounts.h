// Accounts that a user joins just by submitting a job.
#pragma once

#include <optional>

#include "state/snapshot.h"

namespace weft {

// The stored accounts with the caller in all that are open to them. Nothing if they are already.
std::optional<Accounts> WithCallerEnrolled(const Snapshot& live, const Caller& caller);

}  // namespace weft
