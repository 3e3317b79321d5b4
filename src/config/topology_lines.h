// topology.conf, the tree of switches.
#pragma once

#include <vector>

#include "config/key_table.h"
#include "config/reader.h"

namespace weft {

// Fills cluster.switches. Nodes that no switch has are put on one of their own.
void ReadTopology(const std::vector<Statement>& lines, Cluster& cluster, Diagnostics& diagnostics);

KeyList TopologyKeyList();

}  // namespace weft
