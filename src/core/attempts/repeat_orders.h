// Brings an agent that has connected again up to date with one job.
#pragma once

#include <set>

#include "state/state.h"

namespace weft {

// `known` holds the steps that the agent's hello listed. Sends the launches, stops and suspensions
// that the agent may have missed, and takes out of `known` the steps that are to go on.
void RepeatOrders(State& state, JobId id, AgentId agent, std::set<StepId>& known);

}  // namespace weft
