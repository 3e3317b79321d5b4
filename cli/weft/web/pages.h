// The pages that are served to the dashboard's script and to Prometheus.
#pragma once

#include <string>

#include "cli/weft/web/dashboard_cache.h"

namespace weft {

// An empty `partition` means all partitions.
std::string ClusterPage(const DashboardData& data, Text partition);
// One page of the jobs whose id, name, user or reason contains `search`.
std::string QueuePage(const DashboardData& data, Text partition, Text search, size_t offset);
std::string MetricsPage(const DashboardData& data);

}  // namespace weft
