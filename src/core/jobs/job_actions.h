// What scancel and scontrol do to one job. An action that fails changes nothing.
#pragma once

#include "core/jobs/job_update.h"
#include "state/state.h"

namespace weft {

// `job` is a copy of a live record. `tasks` are the array tasks to act on, or empty for the whole
// record. Aborted means that the action does not suit the job's state.
absl::Status ActOnJob(State& state, const Caller& caller, const JobControl& control, Job job,
                      const IndexSet& tasks, JobUpdate& update);

// The same for a record that has ended, which can only be requeued.
absl::Status RequeueEnded(State& state, const Caller& caller, const JobControl& control, Job job,
                          const IndexSet& tasks);

}  // namespace weft
