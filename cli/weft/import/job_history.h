// Imports the records of the jobs that have ended in Slurm.
#pragma once

#include <optional>

#include "cli/weft/import/import_run.h"

namespace weft {

// Reads the jobs that have ended since the last import, or since the time given.
absl::Status ImportJobHistory(ImportRun& run, std::optional<Time> since);

}  // namespace weft
