// The moves of a job from state to state, and the orders to agents that go with them.
#pragma once

#include <set>

#include "core/attempts/orders.h"
#include "state/state.h"

namespace weft {

// Starts the job, or the first task of the record.
void StartJob(State& state, JobId id, const Booking& booking, uint32_t priority);
// Has a started job's processes ended. It then becomes `outcome`; kRequeued sends it back to the
// queue, and kNodeFail and kPreempted may do so if the job allows that.
void StopJob(State& state, Job job, JobState outcome);
// For a job that one of its nodes could not begin: it is requeued if it may be, and otherwise
// fails.
void StopForNodeFault(State& state, Job job, const std::string& cause);
// Adds a warning for scontrol to show, in place of any that begins the same.
void ReplaceWarning(Job& job, Text start, Text rest);
// Ends a job that is not running.
void EndJob(State& state, Job job, JobState outcome);
// Acts on the end of a job's script, or of its client's command. Steps that are left are killed
// first, and its Epilog is run.
void FinishRun(State& state, Job job, StepResult result);
// Queues the next attempt of a job whose run has ended.
void RequeueJob(State& state, Job job);
void SetSuspended(State& state, Job job, bool suspended);
void SignalJob(State& state, const Job& job, int32_t signal, SignalScope scope);
// Sends its --signal, and notes that in the job for the caller to Put.
void SendWarning(State& state, Job& job);
// Does what has fallen due for the job.
void WakeJob(State& state, Job job);

bool MayRequeue(const Settings& settings, const Job& job);

}  // namespace weft
