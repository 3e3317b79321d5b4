// Takes nodes out of service, and back.
#pragma once

#include "state/state.h"

namespace weft {

void MarkNode(State& state, NodeIndex index, NodeState mark, const std::string& reason,
              const Owner& by);
// Has the node's jobs stopped. Each is requeued once it is known to have ended.
void StopJobsOnNode(State& state, NodeIndex index);
// The same, for a node on which nothing runs any more.
void FailJobsOnDeadNode(State& state, NodeIndex index);

// The nodes of an update that the caller may make. Root on a node may only drain and resume that
// one.
absl::StatusOr<std::vector<NodeIndex>> CheckNodeUpdate(const Snapshot& live, const Caller& caller,
                                                       const NodeUpdate& update);
absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update);
// For a hook, which leaves alone a node that anyone else has taken out of service.
void DrainNode(State& state, NodeIndex index, Text by, const std::string& reason);
void UndrainNode(State& state, NodeIndex index, Text by);

// Gives a node its State= and Reason= from the configuration, if `is_news` says that they are new
// to it, or if the configuration is what last marked it. So a node that was resumed stays in
// service until its state in the file changes.
void ApplyConfiguredMarks(State& state, absl::FunctionRef<bool(const Node&)> is_news);

}  // namespace weft
