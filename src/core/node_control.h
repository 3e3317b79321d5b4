// Takes nodes out of service, and back.
#pragma once

#include "core/state.h"

namespace weft {

// The name under which a node is drained for as long as it falls short of the configuration.
inline constexpr Text kHardwareCheck = "weftd";

void MarkNode(State& state, NodeIndex index, NodeMark mark, const std::string& reason,
              const Owner& by);
// Has the node's jobs stopped. Each is requeued once it is known to have ended.
void FailTenants(State& state, NodeIndex index);
// The same, for a node on which nothing runs any more.
void BuryTenants(State& state, NodeIndex index);

absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update);
// For a hook, which leaves alone a node that anyone else has taken out of service.
void DrainNode(State& state, NodeIndex index, Text by, const std::string& reason);
void UndrainNode(State& state, NodeIndex index, Text by);

// Marks the nodes that the configuration takes out of service, and frees those that it no longer
// does.
void ApplyConfiguredMarks(State& state);

}  // namespace weft
