// What the dashboard's script and Prometheus are sent.
#pragma once

#include <string>

#include "cli/weft/web/dashboard_cache.h"

namespace weft {

// An empty `partition` is all of them.
std::string ClusterPage(const DashboardData& data, Text partition);
// A page of the jobs whose id, name, user or reason holds `search`.
std::string QueuePage(const DashboardData& data, Text partition, Text search, size_t offset);
std::string MetricsPage(const DashboardData& data);

}  // namespace weft
