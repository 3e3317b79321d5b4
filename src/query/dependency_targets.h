// A job's --dependency, with the outcomes of the jobs that it names (its targets).
#pragma once

#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "query/queries.h"
#include "state/endings.h"

namespace weft {

// Looking up the targets takes time in proportion to their records. It is therefore done on a
// snapshot, off the core's thread, and only once for all jobs that get the same dependency. The
// core then calls CatchUp, whose cost depends only on the number of terms.
class DependencyTargets {
 public:
  DependencyTargets() = default;
  // A term that is repeated counts once.
  static absl::StatusOr<DependencyTargets> LookUp(const Snapshot& snapshot, HistoryReader history,
                                                  const Dependencies& dependencies);
  // Follows the targets' own dependencies, for WaitsFor. Nothing can wait for a new job, so only an
  // update needs that.
  void FollowChains(const Snapshot& snapshot);

  // Adds the jobs that have ended since LookUp. Fails if a term names a job that never existed.
  absl::Status CatchUp(const Snapshot& live, const RecentEndings& recent);

  const Dependencies& dependencies() const { return dependencies_; }
  const Outcomes& OutcomesOf(JobId target) const { return outcomes_.at(target); }
  // For a term of type `after` with a delay, returns when the last record of its target started or
  // was cancelled. Returns kNever if that had not happened at the time of LookUp.
  Time LastStart(size_t term) const { return last_starts_[term]; }
  // Whether the targets, or any jobs that they depend on in turn, include these tasks of the job.
  // An empty `tasks` means the whole job.
  bool WaitsFor(const Job& job, const IndexSet& tasks) const;

 private:
  absl::Status LookUpTarget(const Snapshot& snapshot, HistoryReader history, JobId target,
                            const std::vector<size_t>& terms);

  Dependencies dependencies_;
  uint64_t sequence_ = 0;  // The last batch whose ended jobs are included.
  absl::flat_hash_map<JobId, Outcomes> outcomes_;
  std::vector<Time> last_starts_;
  // What FollowChains found: the tasks of each array. An empty set means the whole array or job.
  std::map<JobId, IndexSet> awaited_;
};

}  // namespace weft
