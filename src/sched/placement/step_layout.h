// Which of a job's nodes, CPUs and GPUs a step gets, and where each of its tasks runs.
#pragma once

#include "model/cluster.h"
#include "model/steps.h"

namespace weft {

// Beside the job's running steps. ResourceExhausted if it would fit without them; any other
// failure gives the numbers that rule it out.
absl::StatusOr<Step> LayOutStep(const Cluster& cluster, const Job& job, const StepRequest& request);

}  // namespace weft
