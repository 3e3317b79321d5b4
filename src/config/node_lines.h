// The lines of slurm.conf that describe nodes: NodeName, NodeSet and DownNodes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/key_table.h"
#include "config/reader.h"
#include "model/cluster.h"

namespace weft {

// Where each node was defined, by name.
using NodeOrigins = std::map<std::string, Location>;

// Fills cluster.nodes from the NodeName lines.
NodeOrigins ReadNodes(const std::vector<Statement>& lines, Cluster& cluster,
                      Diagnostics& diagnostics);
void ReadNodeSet(const Statement& line, Cluster& cluster, Diagnostics& diagnostics);
void ReadDownNodes(const Statement& line, Cluster& cluster, Diagnostics& diagnostics);

KeyList NodeKeyList();

}  // namespace weft
