// Imports accounts, users and QOS.
#pragma once

#include "cli/weft/import/import_run.h"

namespace weft {

// A value that has not changed in Slurm since the last import stays as it is in Weft.
absl::Status ImportAccounts(ImportRun& run);

}  // namespace weft
