// The readers behind ReadWorkload.
#pragma once

#include <span>

#include "sim/workload.h"

namespace weft {

// Late enough for any real trace, and small enough that sums of times cannot overflow.
inline constexpr int64_t kLatestTraceSecond = int64_t{200} * 365 * 24 * 3600;

// Turns "60.0" or "60.00", as a data frame writes a whole number, into "60". Leaves all else alone.
Text WithoutZeroFraction(Text text);

void ReadSwf(std::span<const Text> lines, Workload& workload);
// Fails if the heading lacks a column that is needed.
absl::Status ReadSacct(std::span<const Text> lines, absl::TimeZone zone, Workload& workload);

}  // namespace weft
