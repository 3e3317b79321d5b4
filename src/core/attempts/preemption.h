// What happens to a job that gives way to another.
#pragma once

#include "state/state.h"

namespace weft {

// Suspends it, begins its grace time, or stops it.
void Preempt(State& state, JobId victim, JobId by);
// Resumes those that were suspended for others, and whose cores are free again.
void ResumeYielded(State& state);

}  // namespace weft
