#include "core/attempts/accounting.h"

#include <algorithm>

#include "core/attempts/lifecycle.h"

namespace weft {

Time NextPeriod(const State& state) {
  return state.usage().usage().charged_until() + state.cluster().settings.priority.period;
}

void EndExhausted(State& state) {
  const UsageTracker& usage_tracker = state.usage();
  if (state.cluster().settings.enforce.safe) return;
  std::vector<Job> spent;
  for (const Job* job : state.live().StartedJobs()) {
    const Charge& charge = *state.live().jobs.Find(job->id.value())->charge;
    if (job->state == JobState::kRunning &&
        IsExhausted(*charge.effective, charge.load.tres, usage_tracker.usage()))
      spent.push_back(*job);
  }
  for (Job& job : spent) StopJob(state, std::move(job), JobState::kTimeout);
}

}  // namespace weft
