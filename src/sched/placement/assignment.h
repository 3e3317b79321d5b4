// Turns a job's counts on a node into the ids of cores and devices.
#pragma once

#include <vector>

#include "model/resources.h"
#include "sched/placement/layout.h"

namespace weft {

// Another job on the node.
struct Neighbour {
  const NodeAllocation* held;
  bool suspended;  // Its cores may be given to another job, but only if no others are free.
};

NodeAllocation AssignIds(const Layout& layout, const NodeClaim& node_claim,
                         const std::vector<Neighbour>& neighbours);

}  // namespace weft
