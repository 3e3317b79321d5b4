// Describes what differs between two configurations, with one line for each difference.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/cluster.h"

namespace weft {

std::vector<std::string> DescribeDifferences(const Cluster& before, const Cluster& after);

// The nodes that are in both configurations, and whose resources differ.
std::set<std::string> ChangedNodes(const Cluster& before, const Cluster& after);

}  // namespace weft
