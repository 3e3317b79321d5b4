// What a run has of one node, in this machine's own numbers.
#pragma once

#include <string>
#include <vector>

#include "daemon/agent/host.h"
#include "node/gpu_view.h"

namespace weft {

// Adds the job's part of the node at this position of its allocation.
spool::NodeSpec& AddNode(const Host& host, const Order& order, uint32_t position,
                         spool::ShepherdSpec& spec);
// Lets the run open these of the job's GPUs and all its other devices, and says how it sees the
// GPUs.
std::vector<VisibleGpu> GrantDevices(const Host& host, const NodeAllocation& held,
                                     const IndexSet& gpus, spool::NodeSpec& node);

std::string JobCgroupName(StepId step_id, Text node);

}  // namespace weft
