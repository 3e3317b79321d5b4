// What administrators and the configuration do to the states of nodes.
#pragma once

#include "state/state.h"

namespace weft {

// Returns the nodes of an update, if the caller may make it. Root on a node may only drain and
// resume that node.
absl::StatusOr<std::vector<NodeIndex>> CheckNodeUpdate(const Snapshot& live, const Caller& caller,
                                                       const NodeUpdate& update);
absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update);

// The nodes of a list that was written earlier, without those that no longer exist.
std::vector<NodeIndex> KnownNodes(const Cluster& cluster, Text host_list);

// Returns the node to service if its ResumeAfter has run out.
void TendResumeAfter(State& state, NodeIndex index);

// Gives nodes their State= and Reason= from the configuration, by the rule of TakesConfiguredState.
void ApplyConfiguredStates(State& state, absl::FunctionRef<bool(const Node&)> is_news);

}  // namespace weft
