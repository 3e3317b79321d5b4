// The steps that srun makes in a running job.
#pragma once

#include <span>

#include "model/steps.h"
#include "state/state.h"

namespace weft {

// Fails with ResourceExhausted if the step has to wait.
absl::StatusOr<StepGrant> CreateStep(State& state, const Caller& caller,
                                     const StepRequest& request);
void CancelStep(State& state, Job job, uint32_t step_id);
// The step's tasks on these nodes have ended. The step ends when that holds for all its nodes.
void EndStepOn(State& state, Job job, uint32_t step_id, std::span<const Slot> slots,
               const StepResult& result);

}  // namespace weft
