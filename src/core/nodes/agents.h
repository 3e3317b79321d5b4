// Agents coming and going, and what they report.
#pragma once

#include "state/state.h"

namespace weft {

// Adopts what the agent runs, and repeats the orders that it may have missed.
absl::Status ConnectAgent(State& state, AgentId agent, const Hello& hello);
// Tells it the configuration. It checks its machine against that, and answers with a survey.
void SendSetup(State& state, AgentLink link);
// Drains the node while the survey has faults, and returns it to service when it has none.
void AcceptRegistration(State& state, AgentId agent, Registration registration);
void AcceptReport(State& state, AgentId agent, const Report& report);

}  // namespace weft
