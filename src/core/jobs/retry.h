// --retry-mem and --retry-time.
#pragma once

#include <optional>

#include "state/state.h"

namespace weft {

absl::Status CheckRetries(const JobSpec& spec);
// Returns the job with a larger request if it ran out of memory or time, asked to be retried for
// that, and its limits allow more.
std::optional<Job> Enlarged(State& state, const Job& job, JobState outcome);

}  // namespace weft
