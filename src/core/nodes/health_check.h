// Runs HealthCheckProgram, and keeps a node drained for as long as that fails.
#pragma once

#include "state/state.h"

namespace weft {

// On the nodes of one agent; or with none given, on those that HealthCheckNodeState names.
void CheckHealth(State& state, AgentId only = {});
void AcceptHealth(State& state, AgentId agent, const Report& report);

}  // namespace weft
