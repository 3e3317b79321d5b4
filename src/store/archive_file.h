// Archive files, which keep records that have been purged. Each is a database of the controller's
// own format, and holds what ended in one month: CLUSTER-YYYY-MM.db.
#pragma once

#include <string>

#include "store/purge_planner.h"

namespace weft {

// Copies the slice's records from `state` to the files of their months, and returns once they are
// on disk. Copying a record twice changes nothing. Environments are never copied.
absl::Status ArchiveSlice(Database& state, const PurgeSlice& slice, const std::string& folder,
                          Text cluster);

}  // namespace weft
