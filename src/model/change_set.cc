#include "model/change_set.h"

#include <algorithm>
#include <utility>

namespace weft {

absl::Status MergeAttemptNodes(ChangeSet& stored) {
  if (!std::ranges::is_sorted(stored.jobs, {}, &Job::id))
    std::ranges::sort(stored.jobs, {}, &Job::id);
  for (AttemptNodeChange& change : std::exchange(stored.attempt_nodes, {})) {
    const auto job = std::ranges::lower_bound(stored.jobs, change.job, {}, &Job::id);
    if (job == stored.jobs.end() || job->id != change.job || job->restarts != change.attempt ||
        !job->attempt || change.slot >= job->attempt->nodes.size())
      return absl::DataLossError(absl::StrCat("a record of node ", change.slot, " of job ",
                                              change.job.value(), " has no running job"));
    EditAttempt(*job, [&change](Attempt& attempt) {
      attempt.nodes.Set(change.slot, std::move(change.node));
    });
  }
  return absl::OkStatus();
}

}  // namespace weft
