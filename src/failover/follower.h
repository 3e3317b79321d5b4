// Keeps a standby's database up to date with the shared log.
#pragma once

#include "failover/shared_log.h"
#include "store/journal.h"

namespace weft {

enum class Following : uint8_t {
  kUpToDate,  // The database has every batch.
  // The database has a later epoch than the log: it was restored, or ran without a standby.
  kAhead,
  kDiverged,  // The log does not continue from the database, so the standby must copy the leader's.
};

// Applies the log's batches to `local`, up to the head in `seen`.
absl::StatusOr<Following> CatchUp(SharedLog& log, const LeaderState& seen, Journal& local);

}  // namespace weft
