// What differs between two configurations, a line for each thing.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/cluster.h"

namespace weft {

std::vector<std::string> DescribeDifferences(const Cluster& before, const Cluster& after);

// Those of the nodes of both that differ in what they offer to jobs.
std::set<std::string> ChangedNodes(const Cluster& before, const Cluster& after);

}  // namespace weft
