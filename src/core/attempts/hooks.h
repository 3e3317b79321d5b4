// Has agents run the site's Prolog, Epilog and HealthCheckProgram, and drains the nodes where they
// fail.
#pragma once

#include <vector>

#include "core/attempts/orders.h"
#include "state/state.h"

namespace weft {

// These mark the job, for the caller to Put. Each returns whether there is anything to wait for.
bool BeginPrologs(State& state, Job& job);
bool BeginEpilogs(State& state, Job& job);

// Those of the job's hooks that have not ended, on this agent's nodes.
std::vector<StepId> HooksOn(const State& state, const Job& job, Witness witness);
void SendHook(State& state, const Job& job, StepId id);
// Notes the end of one, and lets the job go on if that was the last.
void EndHook(State& state, Job job, StepId id, const StepResult& result);

// On the nodes of one agent, or with none given, on all those in a state that is checked.
void CheckHealth(State& state, AgentId only = {});
void AcceptHealth(State& state, AgentId agent, const Report& report);

}  // namespace weft
