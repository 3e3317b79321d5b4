// Judges dependencies: when they are given, and again when a job that they name starts or ends.
#pragma once

#include "query/dependency_targets.h"
#include "state/state.h"

namespace weft {

// aftercorr gives each task of an array a record of its own, each with all the terms. Fails if that
// would come to too many.
absl::Status CheckCounterparts(const Job& job);

// Gives the terms of a live record their first verdicts. aftercorr may split the record.
void JudgeNew(State& state, JobId id, const DependencyTargets& targets);

// Notes that `job` has started, ended or gone back to the queue.
void NotifyDependents(State& state, const Job& job);
// Passes that news on, until about `budget` terms have been looked at. Ends the jobs whose
// dependencies can never be met, if they asked for that, which is news for their dependents too.
void TellDependents(State& state, int64_t budget);

// Lets the first job of this owner and name go, if it waits as a singleton.
void FreeSingletons(State& state, const JobSpec& spec);

}  // namespace weft
