// Works out whether and how a request could run in one partition.
#pragma once

#include <string>

#include "sched/queue/job_class.h"

namespace weft {

// Never fails: a request that is wrong gets an obstacle that says so.
PartitionFit FitRequest(const Layout& layout, ShapeMaker& shapes, const Partition& partition,
                        const ResourceRequest& request, const ParsedRequest& parsed,
                        const LimitDefaults& limit_defaults, const NodeAccess& access);

PartitionFit ImpossibleFit(std::string reason, Text phrase, Text cause);

}  // namespace weft
