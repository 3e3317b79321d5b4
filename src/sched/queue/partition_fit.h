// Works out whether and how a request could run in one partition.
#pragma once

#include <memory>
#include <string>

#include "sched/queue/job_class.h"

namespace weft {

// Never fails: a request that is wrong gets an obstacle that says so. `rules` comes from
// Layout::PlacementRules.
PartitionFit FitRequest(const Layout& layout, ShapeMaker& shapes,
                        std::shared_ptr<const Partition> rules, const ResourceRequest& request,
                        const ParsedRequest& parsed, const LimitDefaults& limit_defaults,
                        const NodeAccess& access);

// The size, partition and TRES factors of a job's priority. The partition must exist.
PriorityParts PriorityFactorsOf(const Layout& layout, Text partition, const Demand& demand,
                                const Load& load);

PartitionFit ImpossibleFit(std::string reason, Text phrase, Text cause);

}  // namespace weft
