// Logs the changes of nodes' states, with their causes.
#pragma once

#include "state/batch.h"
#include "state/snapshot.h"

namespace weft {

// `before` is null for a controller's first batch.
void LogNodeChanges(const Snapshot* before, const Snapshot& after, const BatchResult& batch);

}  // namespace weft
