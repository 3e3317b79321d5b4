// Decides which of the attempts that `weft import` offers are new to this cluster.
#pragma once

#include <map>
#include <vector>

#include "query/queries.h"

namespace weft {

// The highest id that an import may bring or reserve. It leaves the cluster ids of its own to give.
inline constexpr uint32_t kLastImportedId = 0xE0000000;

// These refuse a record that the commands could not show. The second also wants it to be marked as
// imported.
absl::Status CheckPastJob(const Job& job, const std::vector<Step>& steps);
absl::Status CheckImportedJob(const Job& job, const std::vector<Step>& steps);

class ImportedJobChecker {
 public:
  enum class Novelty : uint8_t {
    kNew,
    kKnown,  // An earlier import has added it.
    kClash,  // Another job has its id, or its array's.
  };

  // The cluster must no longer be able to give out the ids that are checked.
  ImportedJobChecker(const Snapshot& snapshot, HistoryReader history)
      : snapshot_(snapshot), history_(history) {}

  // Slurm tells the attempts of a job apart by their submit times. A new one gets the next number.
  absl::StatusOr<Novelty> Check(Job& job);

 private:
  struct IdUse {
    bool by_own_job = false;
    std::vector<Time> submit_times;  // Of the imported attempts, ascending.
    uint32_t next_attempt = 0;
  };
  absl::StatusOr<IdUse*> UseOf(JobId id);

  const Snapshot& snapshot_;
  HistoryReader history_;
  std::map<JobId, IdUse> uses_;
};

}  // namespace weft
