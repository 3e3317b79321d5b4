// Which lots of a node a job takes its generic resources from.
#pragma once

#include <optional>

#include "sched/placement/node_fit.h"

namespace weft {

// Adds them to `take`, or says which is short.
std::optional<Shortfall> TakeGres(const Shape& shape, const NodeLayout& node, AmountsView free,
                                  Portion portion, Amounts& take);

struct CoreNeed {
  AmountsView usable;  // In each pool.
  int64_t units = 0;
};
// Chooses again, after TakeGres has succeeded, so that the job's GPUs are where its cores can be.
// Returns the usable units that are near them.
Amounts MoveGpusNear(const Shape& shape, const NodeLayout& node, AmountsView free, Portion portion,
                     CoreNeed cores, Amounts& take);

}  // namespace weft
