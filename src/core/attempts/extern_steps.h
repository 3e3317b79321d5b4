// The runs that hold a job's scratch space and watch its GPUs.
#pragma once

#include "state/state.h"

namespace weft {

// These two mark the job, for the caller to Put. A job that needs no keeper has none.
void BeginKeepers(State& state, Job& job);
// Once its script and steps have ended.
void StopKeepers(State& state, Job& job);
void EndKeepers(State& state, Job job, const IndexSet& positions, const StepResult& result);

// Warns a job when its GPUs on any node are idle, and cancels it when those on all are overdue.
void AcceptIdleAlert(State& state, AgentId agent, const IdleAlert& alert);

}  // namespace weft
