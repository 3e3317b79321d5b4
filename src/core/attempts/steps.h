// The steps of a running job.
#pragma once

#include "core/attempts/orders.h"
#include "model/steps.h"
#include "state/state.h"

namespace weft {

// ResourceExhausted if it has to wait.
absl::StatusOr<StepGrant> CreateStep(State& state, const Caller& caller,
                                     const StepRequest& request);
void CancelStep(State& state, Job job, uint32_t step_id);
// Notes the end of an agent's part of a step, and returns the job for the caller to Put.
Job EndStepOn(State& state, Job job, uint32_t step_id, Witness witness, const StepResult& result);

// Among the running ones. Null if there is none.
const Step* FindStep(const Job& job, uint32_t step_id);
const Step* FindStep(const Job& job, Text label);

}  // namespace weft
