// `scontrol reboot`: runs RebootProgram on each node once it has no jobs, and waits for it to be
// back.
#pragma once

#include "state/state.h"

namespace weft {

absl::Status RebootNodes(State& state, const Caller& caller, const RebootRequest& request);

// For a job with --reboot that has just been given its nodes. It goes on once they are back.
void RebootJobNodes(State& state, JobId id);
// Orders the node's reboot if that is due, or gives up on one that has taken too long.
void TendReboot(State& state, NodeIndex index);
// For a node whose machine has started since its last hello.
void FinishReboot(State& state, NodeIndex index);
// RebootProgram has ended.
void AcceptRebootReport(State& state, AgentId agent, const Report& report);

}  // namespace weft
