// Which of a job's nodes, CPUs and GPUs a step gets, and where each of its tasks runs.
#pragma once

#include "model/cluster.h"
#include "model/steps.h"

namespace weft {

// Lays out a step alongside the job's running steps. Fails with ResourceExhausted if only those
// steps are in the way. Any other error gives the numbers that rule the step out.
absl::StatusOr<Step> LayOutStep(const Cluster& cluster, const Job& job, const StepRequest& request);

}  // namespace weft
