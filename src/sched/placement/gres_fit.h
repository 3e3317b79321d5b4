// Chooses which of a node's GRES lots a job takes its generic resources from.
#pragma once

#include <optional>

#include "sched/placement/node_fit.h"

namespace weft {

// Adds the job's generic resources to `take`, or returns the one that is short.
std::optional<Shortfall> TakeGres(const Shape& shape, const NodeLayout& node, AmountsView free,
                                  Portion portion, Amounts& take);

struct CoreNeed {
  AmountsView usable;  // The units that the job may use in each pool.
  int64_t units = 0;
};
// Call after TakeGres has succeeded. Replaces the GPUs in `take` with ones on sockets where the job
// can also get its cores. Returns, for each pool, the usable units that are near those GPUs.
Amounts MoveGpusNear(const Shape& shape, const NodeLayout& node, AmountsView free, Portion portion,
                     CoreNeed cores, Amounts& take);

}  // namespace weft
