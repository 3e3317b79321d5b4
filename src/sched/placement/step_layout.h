// Which of a job's nodes, CPUs and GPUs a step gets, and where each of its tasks runs.
#pragma once

#include "model/steps.h"
#include "sched/placement/layout.h"

namespace weft {

// Lays out a step alongside the job's running steps. Fails with ResourceExhausted if only those
// steps are in the way. Any other error gives the numbers that rule the step out.
// If the request is a component of a heterogeneous step, the job's last `earlier_components` steps
// are those before it. It keeps off their nodes if it can.
absl::StatusOr<Step> LayOutStep(const Layout& layout, const Job& job, const StepRequest& request,
                                size_t earlier_components);

}  // namespace weft
