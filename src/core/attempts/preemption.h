// What happens to a job that gives way to another.
#pragma once

#include "state/state.h"

namespace weft {

// Suspends the victim, begins its grace time, or stops it, as its PreemptMode says.
void Preempt(State& state, JobId victim, JobId by, const Preemptibility& rules);
// Resumes the jobs that were suspended in favour of others, if their cores are free again.
void ResumeYielded(State& state);

}  // namespace weft
