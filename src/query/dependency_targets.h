// A dependency as it is given, with what history and the queue say of the jobs that it names.
#pragma once

#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "query/queries.h"
#include "state/endings.h"

namespace weft {

// Looking the targets up costs in proportion to their records, so it is done on a snapshot, off the
// core's thread, and once for all the jobs that are given the dependency. What is left for the core
// costs in proportion to the terms.
class DependencyTargets {
 public:
  DependencyTargets() = default;
  // A term that is repeated counts once.
  static absl::StatusOr<DependencyTargets> LookUp(const Snapshot& snapshot, HistoryReader history,
                                                  const Dependencies& dependencies);
  // Follows the targets' own dependencies, for WaitsFor. Nothing can wait for a new job, so only an
  // update needs that.
  void FollowChains(const Snapshot& snapshot);

  // Takes in the jobs that have ended since. Fails if a term names a job that never existed.
  absl::Status CatchUp(const Snapshot& live, const RecentEndings& recent);

  const Dependencies& dependencies() const { return dependencies_; }
  const Outcomes& OutcomesOf(JobId target) const { return outcomes_.at(target); }
  // For a term of type `after` with a delay: when the last part of its target started, or was
  // cancelled instead. kNever if that had yet to happen.
  Time LastStart(size_t term) const { return last_starts_[term]; }
  // Whether the targets, or those that they wait for in turn, include these tasks of the job. No
  // tasks means all of it.
  bool WaitsFor(const Job& job, const IndexSet& tasks) const;

 private:
  absl::Status LookUpTarget(const Snapshot& snapshot, HistoryReader history, JobId target,
                            const std::vector<size_t>& terms);

  Dependencies dependencies_;
  uint64_t sequence_ = 0;  // Of the last batch whose endings are included.
  absl::flat_hash_map<JobId, Outcomes> outcomes_;
  std::vector<Time> last_starts_;
  std::map<JobId, IndexSet> awaited_;  // The tasks of each array; none for all, or for a job.
};

}  // namespace weft
