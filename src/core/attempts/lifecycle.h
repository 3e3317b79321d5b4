// What the scheduler, users and timers do to a started job.
#pragma once

#include <string>

#include "state/state.h"

namespace weft {

// Starts the job, or the first task of an array's record, and returns what it has started. A job
// with --reboot gets no further until RebootJobNodes is called.
JobId StartJob(State& state, JobId id, const Booking& booking, uint32_t priority);
// Gives a running job the node that the scheduler has found in place of the one in the slot `lost`.
void ReplaceNode(State& state, JobId id, Slot lost, const NodeClaim& node_claim);

// Has a started job's processes ended. The job then gets the state `outcome`. kRequeued sends it
// back to the queue, and so may kNodeFail and kPreempted if the job allows that.
void StopJob(State& state, Job job, JobState outcome, StopCause cause = StopCause::kNone);
// For a job that one of its nodes could not begin. It is requeued if it may be, and otherwise
// fails.
void StopForNodeFault(State& state, Job job, const std::string& cause);

// Notes in the job, for the caller to pass on, that its script or its client's command has ended.
void RecordScriptEnd(Job& job, StepResult result, Time now);
// Does that and lets the job end. Steps that are left are killed.
void FinishScript(State& state, Job job, StepResult result);

void SetSuspended(State& state, Job job, bool suspended);
void SignalJob(State& state, const Job& job, int32_t signal, SignalScope scope);
// Sends the job's --signal, and notes that in the job for the caller to Put.
void SendWarning(State& state, Job& job);
// Does what has fallen due for the job, whether it waits or runs.
void WakeJob(State& state, Job job);

}  // namespace weft
