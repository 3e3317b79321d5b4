// What a run has of one node, in this machine's own numbers.
#pragma once

#include <string>
#include <vector>

#include "daemon/agent/host.h"
#include "node/gpu_view.h"

namespace weft {

// Adds the node to `spec`, with the job's cgroup and limits there.
spool::NodeSpec& AddNode(const Host& host, StepId step_id, const LaunchNode& own,
                         spool::ShepherdSpec& spec);
// Lets the run open these of the job's GPUs and all its other devices, and says how it sees the
// GPUs.
std::vector<VisibleGpu> GrantDevices(const Host& host, const NodeAllocation& held,
                                     const IndexSet& gpus, spool::NodeSpec& node);

std::string JobCgroupName(StepId step_id, Text node);

}  // namespace weft
