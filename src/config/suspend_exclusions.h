// Changes that scontrol makes to SuspendExcNodes, SuspendExcParts and SuspendExcStates.
#pragma once

#include <vector>

#include "base/status.h"
#include "model/cluster.h"
#include "model/node_edits.h"

namespace weft {

// The cluster's edits, with one more. A key that ends in + or - adds to the list in force, or takes
// from it.
absl::StatusOr<NodeEdits> AddSuspendExclusion(const Cluster& cluster, const Setting& change);

// Puts the values in force, and has `scontrol show config` show them.
void ApplySuspendExclusions(const std::vector<Setting>& settings, Cluster& cluster);

}  // namespace weft
