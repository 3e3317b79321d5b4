// Which waiting jobs gain priority with age under an accrue limit, and which wait for their turn.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "model/job.h"
#include "policy/effective_limits.h"

namespace weft {

// A job without accrue limits is never entered here. Each task of an array counts as a job.
class AccrualTable {
 public:
  // The first so many tasks of a record may begin to accrue.
  struct Turn {
    JobId id;
    int64_t tasks = 0;
  };

  // Enters a job that waits only for resources or under a limit. It accrues if it has an
  // accrue_time, and otherwise waits for its turn.
  void Add(const Job& job, const std::vector<AccrueLimit>& limits);
  // Does nothing if the job was not entered.
  void Remove(const Job& job, const std::vector<AccrueLimit>& limits);

  // Whether some job's turn may have come since TakeTurns last found them all.
  bool MayHaveTurns() const { return changed_ && !waiting_.empty(); }
  // Up to `most` turns, oldest submission first. The caller must put each job back, accruing.
  std::vector<Turn> TakeTurns(size_t most);

 private:
  // The counts of tasks, by submission, first task and id.
  using Queue = absl::btree_map<std::tuple<JobId, uint32_t, JobId>, int64_t>;

  absl::flat_hash_map<CounterKey, int64_t> accruing_;
  std::map<std::vector<AccrueLimit>, Queue> waiting_;  // No queue is empty.
  bool changed_ = false;
};

}  // namespace weft
