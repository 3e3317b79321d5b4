// The steps that srun makes in a running job.
#pragma once

#include <span>

#include "model/steps.h"
#include "state/state.h"

namespace weft {

// Fails with ResourceExhausted if the step has to wait.
absl::StatusOr<StepGrant> CreateStep(State& state, const Caller& caller,
                                     const StepRequest& request);
// Makes all the steps or none. They get the same number.
absl::StatusOr<std::vector<StepGrant>> CreateSteps(State& state, const Caller& caller,
                                                   std::span<const StepRequest> requests);
void CancelStep(State& state, Job job, uint32_t step_id, Uid by);
// The step's tasks on these nodes have ended. The step ends when that holds for all its nodes.
void EndStepOn(State& state, Job job, uint32_t step_id, std::span<const Slot> slots,
               const StepResult& result);

// Changes a running step's own time limit. Zero leaves it only the job's.
absl::Status LimitStepTime(State& state, Job job, const Step& step, Duration limit);

}  // namespace weft
