// Feeds events to the state machine of a node, which is in model/node_record.h. What follows for
// the node's jobs is up to the caller.
#pragma once

#include "state/state.h"

namespace weft {

// Fills in the cause's time, and records the outage that the event ends.
void ApplyNodeEvent(State& state, NodeIndex index, NodeEvent event, NodeCause cause);

// For checks and hooks. The reason is cut to the length that is allowed.
void DrainNode(State& state, NodeIndex index, NodeCause cause);
// Takes back what the check has set. The node stays drained if its hardware has a fault.
void WithdrawFromNode(State& state, NodeIndex index, NodeActor check);

}  // namespace weft
