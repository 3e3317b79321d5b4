// Judges dependencies: when they are given, and again when a job that they name starts or ends.
#pragma once

#include <vector>

#include "core/state.h"

namespace weft {

// What history holds of each term's target, in the order of the terms.
using TargetHistory = std::vector<std::vector<Job>>;

// Fails if a term names a job that never existed, or one that waits for `job` in turn.
absl::StatusOr<TargetHistory> LookUpTargets(State& state, const Job& job);

// Gives the terms of a live record their first verdicts. aftercorr may split the record.
void JudgeNew(State& state, JobId id, const TargetHistory& history);

// Tells those who wait that `job` has started, ended or gone back to the queue. Ends those whose
// dependencies can never be met, if they asked for that, and tells their dependents too.
void NotifyDependents(State& state, const Job& job);
// Lets the first job of this owner and name go, if it waits as a singleton.
void FreeSingletons(State& state, const JobSpec& spec);

}  // namespace weft
