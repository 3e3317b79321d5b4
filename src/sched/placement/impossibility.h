// Says why a job could not run even on empty nodes.
#pragma once

#include <optional>

#include "policy/limits.h"
#include "sched/placement/shape.h"

namespace weft {

// Empty if the partition's nodes could hold the job.
std::optional<Obstacle> FindImpossibility(const Layout& layout, const Shape& shape,
                                          const ResourceRequest& request,
                                          const ParsedRequest& parsed);

}  // namespace weft
