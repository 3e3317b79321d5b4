// Imports reservations.
#pragma once

#include "cli/weft/import/import_run.h"

namespace weft {

// A reservation that has not changed in Slurm since the last import stays as it is in Weft.
absl::Status ImportReservations(ImportRun& run);

}  // namespace weft
