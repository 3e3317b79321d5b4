// Agents coming and going, and what they report.
#pragma once

#include "state/state.h"

namespace weft {

// Gives the agent its nodes, and repeats the orders that it may have missed.
absl::Status ConnectAgent(State& state, AgentId agent, const Hello& hello);
// Tells an agent the configuration. It checks its machine against that, and then registers.
void SendSetup(State& state, AgentLink link);
// Drains the node while its registration has faults, and returns it to service when it has none.
void AcceptRegistration(State& state, AgentId agent, Registration registration);
// Acts on the end of a step or hook, and tells the agent that it may forget it.
void AcceptReport(State& state, AgentId agent, const Report& report);

}  // namespace weft
