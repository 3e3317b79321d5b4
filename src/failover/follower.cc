#include "failover/follower.h"

#include "codec/stored.h"

namespace weft {

absl::StatusOr<Following> CatchUp(SharedLog& log, const LeaderState& seen, Journal& local) {
  WEFT_ASSIGN_OR_RETURN(const ChangeSet progress, local.ReadProgress());
  Position own{progress.epoch, progress.sequence};
  if (!seen.head || own.epoch > seen.head->epoch) return Following::kAhead;
  while (own.sequence < seen.head->sequence) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<stored::LogEntry> entries,
                          log.Read(own.sequence, seen.head->sequence));
    if (entries.empty()) return Following::kDiverged;
    for (const stored::LogEntry& entry : entries) {
      const stored::ChangeSet& changes =
          entry.has_changes() ? entry.changes() : entry.format2_changes();
      const Position next{changes.epoch(), changes.sequence()};
      if (entry.previous_epoch() != own.epoch || next.sequence != own.sequence + 1)
        return Following::kDiverged;
      WEFT_RETURN_IF_ERROR(local.Commit(Decode<ChangeSet>(changes)));
      own = next;
    }
  }
  return own == *seen.head ? Following::kUpToDate : Following::kDiverged;
}

}  // namespace weft
