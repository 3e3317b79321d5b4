// The launch message of protocol 1, which carries the whole job. It lets this release's daemons
// work with those of release 0.1.0, and can be removed when the protocol becomes 3.
#pragma once

#include "model/launch.h"
#include "model/step_id.h"
#include "weft/agent/agent.pb.h"

namespace weft {

// For an agent of protocol 1. The launch must have `for_protocol1`.
agent::Protocol1Launch EncodeProtocol1Launch(const Launch& launch, StepKind kind);
// For a launch that a controller of protocol 1 has sent.
Launch DecodeProtocol1Launch(const agent::Protocol1Launch& message, StepKind kind);

}  // namespace weft
