// Agents coming and going, and what administrators say of nodes.
#pragma once

#include "core/state.h"

namespace weft {

// Adopts what the agent runs, and repeats the orders that it may have missed.
absl::Status ConnectAgent(State& state, AgentId agent, const Hello& hello);
// Its nodes take no new jobs. Those that run there are presumed to go on.
void DisconnectAgent(State& state, AgentId agent);
void AcceptReport(State& state, AgentId agent, const Report& report);

absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update);
// For a hook, which leaves alone a node that anyone else has taken out of service.
void DrainNode(State& state, NodeIndex index, Text by, const std::string& reason);
void UndrainNode(State& state, NodeIndex index, Text by);

// Marks the nodes that the configuration takes out of service, and frees those that it no longer
// does.
void ApplyConfiguredMarks(State& state);

}  // namespace weft
