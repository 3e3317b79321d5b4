// --resv-ports: gives a step ports of the site's range that no other step on its nodes has.
#pragma once

#include "state/snapshot.h"

namespace weft {

// `job` has the step's earlier siblings, some of which `live` may lack. `count` may be
// kPortsByTasks.
absl::StatusOr<IndexSet> PickPorts(const Snapshot& live, const Job& job, const Step& step,
                                   uint32_t count);

}  // namespace weft
