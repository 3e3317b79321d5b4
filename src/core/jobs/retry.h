// --retry-mem and --retry-time.
#pragma once

#include <optional>

#include "state/state.h"

namespace weft {

absl::Status CheckRetries(const JobSpec& spec);
// The job with a larger request, if it ran out of what it asked to be given more of and its limits
// allow more.
std::optional<Job> Enlarged(State& state, const Job& job, JobState outcome);

}  // namespace weft
