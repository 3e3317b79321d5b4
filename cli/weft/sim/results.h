// What `weft sim` prints and writes.
#pragma once

#include <span>
#include <string>

#include "sim/metrics.h"

namespace weft {

// One replay of those that are compared.
struct Side {
  std::string title;
  Policy policy = Policy::kConfigured;
  Cluster cluster;
  Replay replay;
  Metrics metrics;
  int64_t skipped = 0;  // By the reader, or by the cluster.
};

void PrintTables(std::span<const Side> sides);
// A line for each.
void PrintJson(std::span<const Side> sides, const Workload& workload);
// A page that needs nothing else.
std::string HtmlReport(std::span<const Side> sides, const Workload& workload, Text source);

}  // namespace weft
