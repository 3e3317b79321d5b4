// What scancel and scontrol do to jobs.
#pragma once

#include <vector>

#include "core/state.h"

namespace weft {

// Each job is changed wholly or not at all. A fault with one does not stop the others.
absl::StatusOr<std::vector<JobFault>> ControlJobs(State& state, const Caller& caller,
                                                  const JobControl& control);

}  // namespace weft
