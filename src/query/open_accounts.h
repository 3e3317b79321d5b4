// Accounts that a user joins just by submitting a job.
#pragma once

#include <optional>

#include "state/snapshot.h"

namespace weft {

// Returns the stored accounts with the caller added to every account that is open to them. Returns
// nothing if the caller is in all of those already.
std::optional<Accounts> WithCallerEnrolled(const Snapshot& live, const Caller& caller);

}  // namespace weft
