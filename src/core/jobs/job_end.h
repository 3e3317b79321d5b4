// Ends a job for good, or sends it back to the queue.
#pragma once

#include "state/state.h"

namespace weft {

// For a job that holds no nodes.
void EndJob(State& state, Job job, JobState outcome);
// Queues the next attempt of a job whose last attempt has ended. It waits at least `delay`.
void RequeueJob(State& state, Job job, Duration delay = {});
// Takes a job whose attempt has reached Phase::kEnded. Works out its final state and charges for
// it, and then ends or requeues it.
void ConcludeAttempt(State& state, Job job);

bool MayRequeue(const Settings& settings, const Job& job);

}  // namespace weft
