// Reads the usage that Slurm's fair shares and its limits on TRES minutes count.
#pragma once

#include "cli/weft/import/import_run.h"

namespace weft {

// Fills in the records of run.next.usage, which the controller takes in when the import finishes.
absl::Status ReadSlurmUsage(ImportRun& run);

}  // namespace weft
