// Judges dependencies: when they are given, and again when a job that they name starts or ends.
#pragma once

#include "query/dependency_targets.h"
#include "state/state.h"

namespace weft {

// With aftercorr, each task of an array gets a record of its own, with all the dependency's terms.
// Fails if that would make too many terms in all.
absl::Status CheckCounterparts(const Job& job);

// Gives the terms of a live record their first verdicts. aftercorr may split the record.
void JudgeNew(State& state, JobId id, const DependencyTargets& targets);

// Notes that `job` has started, ended or gone back to the queue.
void NotifyDependents(State& state, const Job& job);
// Tells dependents what NotifyDependents has noted, until about `budget` terms have been looked at.
// A job whose dependency can never be met is cancelled if it asked for that, and its own dependents
// are then told in turn.
void TellDependents(State& state, int64_t budget);

// Satisfies the singleton dependency of the first job with this owner and name, if it has one.
void FreeSingletons(State& state, const JobSpec& spec);

}  // namespace weft
