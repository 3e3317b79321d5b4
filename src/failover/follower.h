// Keeps a standby's database up with the shared log.
#pragma once

#include "failover/shared_log.h"
#include "store/journal.h"

namespace weft {

enum class Following : uint8_t {
  kLevel,   // It has every batch.
  kAhead,   // It is of a later epoch than the log: restored, or run without a standby.
  kAdrift,  // The log does not lead on from it, so it needs a copy of the leader's.
};

// Applies the batches up to the board's head.
absl::StatusOr<Following> CatchUp(SharedLog& log, const LeaderState& leader_state, Journal& local);

}  // namespace weft
