// Takes the nodes that are drained or down in Slurm out of service in Weft too.
#pragma once

#include "cli/weft/import/import_run.h"

namespace weft {

// Acts on each of Slurm's reasons once, so a node that has been resumed in Weft stays in service.
// Ignores a reason that mentions Weft, which is how a node that has moved is kept out of Slurm.
absl::Status ImportNodeStates(ImportRun& run);

}  // namespace weft
