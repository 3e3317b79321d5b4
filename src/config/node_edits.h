// Applies what scontrol has done to nodes to a configuration.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "model/cluster.h"
#include "model/node_edits.h"

namespace weft {

// Reads the cluster's text again with these edits in place of its own, so that node sets,
// partitions and gres.conf apply to the edited nodes. The settings stay as they are, apart from
// those among the edits. Edits of partitions are lost. Appends to `warnings` those about the edited
// nodes.
absl::StatusOr<Cluster> WithNodeEdits(const Cluster& cluster, NodeEdits edits,
                                      std::vector<std::string>* warnings = nullptr);

// The cluster's edits, with one more.
absl::StatusOr<NodeEdits> AddNodeEdit(const Cluster& cluster, const NodeEdit& edit);

// The edits of `before` that outlast a reconfiguration: the created nodes, and the addresses of
// cloud nodes. Appends a line to `notices` if others are dropped.
NodeEdits LastingNodeEdits(const Cluster& before, std::vector<std::string>& notices);

}  // namespace weft
