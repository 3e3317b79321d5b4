// The TRES of the cluster and of its partitions, of which a Relative QOS's limits are percentages.
#pragma once

#include <cmath>
#include <map>
#include <string>

#include "model/cluster.h"

namespace weft {

// Adds up each total when it is first asked for, so one object serves only one cluster.
class TresTotals {
 public:
  // The total of the whole cluster if `partition` is null.
  const TresValues& Of(const Cluster& cluster, const Partition* partition);

 private:
  std::map<std::string, TresValues> totals_;  // By partition. The cluster's has the empty name.
};

// So many per cent of a total, rounded down.
inline double PercentOf(double percent, double total) { return std::floor(percent * total / 100); }

}  // namespace weft
