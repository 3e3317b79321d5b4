// A partition's limits on a single job.
#pragma once

#include <optional>

#include "model/cluster.h"
#include "policy/demand.h"
#include "policy/obstacle.h"

namespace weft {

// MaxTime, MaxNodes, MinNodes and MaxMemPerNode.
std::optional<Obstacle> CheckLimits(const Partition& partition, const ResourceRequest& request,
                                    const Demand& demand, const LimitDefaults& limit_defaults);
// RequireGres and DenyGres.
std::optional<Obstacle> CheckGresRules(const Partition& partition, const Footprint& footprint);
// Whether the partition's state lets queued jobs start.
std::optional<Obstacle> CheckOpen(const Partition& partition);

}  // namespace weft
