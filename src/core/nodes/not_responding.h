// Nodes that have no agent. Their jobs are presumed to run until they are known not to.
#pragma once

#include "state/state.h"

namespace weft {

// Marks nodes down, asks for them to be fenced, and gives up the jobs whose leases have run out.
void CheckUnresponsiveNodes(State& state);
// FenceProgram has succeeded.
void AcceptFence(State& state, const FenceRequest& fence);
// Returns a node to service that was down only for its silence.
void WelcomeBack(State& state, NodeIndex index);

}  // namespace weft
