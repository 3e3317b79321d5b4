// The tables, and the steps that bring an older file up to them.
#pragma once

#include <cstdint>

#include "base/strong.h"
#include "store/database.h"

namespace weft {

// Fails with OutOfRange for a file from a later release, and with FailedPrecondition for one that
// is not Weft's.
absl::Status Migrate(Database& database, bool may_create = true);

// Like Migrate, without switching the file to a write-ahead log.
absl::Status MigrateTables(Database& database);

// The key of a row of `runs`. A job's attempts are neighbours.
constexpr int64_t AttemptKey(JobId id, uint32_t attempt) {
  return static_cast<int64_t>(uint64_t{id.value()} << 31U) + attempt;
}
constexpr JobId JobOfKey(int64_t key) {
  return JobId(static_cast<uint32_t>(static_cast<uint64_t>(key) >> 31U));
}
constexpr int64_t LastAttemptKey(JobId id) { return AttemptKey(id, INT32_MAX); }

}  // namespace weft
