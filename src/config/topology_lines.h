// topology.conf, the tree of switches.
#pragma once

#include <vector>

#include "config/key_table.h"
#include "config/reader.h"

namespace weft {

// Fills cluster.switches. Nodes that are on no switch are put together on an extra one.
void ReadTopology(const std::vector<Statement>& lines, Cluster& cluster, Diagnostics& diagnostics);

KeyList TopologyKeyList();

}  // namespace weft
