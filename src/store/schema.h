// The tables, and the steps that bring an older file up to them.
#pragma once

#include "model/attempt_key.h"
#include "store/database.h"

namespace weft {

// Fails with OutOfRange for a file from a later release, and with FailedPrecondition for one that
// is not Weft's.
absl::Status Migrate(Database& database, bool may_create = true);

// Like Migrate, without switching the file to a write-ahead log.
absl::Status MigrateTables(Database& database);

}  // namespace weft
