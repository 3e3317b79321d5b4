// The moves of a job from state to state, and the orders to agents that go with them.
#pragma once

#include <set>

#include "core/state.h"

namespace weft {

// Starts the job, or the first task of the record.
void StartJob(State& state, JobId id, const Booking& booking, uint32_t priority);
// Has a started job's processes ended. It then becomes `outcome`; kRequeued sends it back to the
// queue, and kNodeFail and kPreempted may do so if the job allows that.
void StopJob(State& state, Job job, JobState outcome);
// Ends a job that is not running.
void EndJob(State& state, Job job, JobState outcome);
// Acts on the end of a job's script, or of its client's command. Steps that are left are killed
// first, and its Epilog is run.
void FinishRun(State& state, Job job, RunResult result);
// Queues the next attempt of a job whose run has ended.
void RequeueJob(State& state, Job job);
void SetSuspended(State& state, Job job, bool suspended);
void SignalJob(State& state, const Job& job, int32_t signal, SignalScope scope);
// Sends its --signal, and notes that in the job for the caller to Put.
void SendWarning(State& state, Job& job);
// Does what has fallen due for the job.
void WakeJob(State& state, Job job);

// Sends again what an agent may have missed about the job, and takes the job's runs out of `known`.
void RepeatOrders(State& state, JobId id, AgentId agent, std::set<RunId>& known);

// Acts on the end of a script, or of an agent's part of a step. False if that run is another
// agent's to report: this is an old connection, and the new one will report it too.
bool AcceptEnd(State& state, AgentId agent, const Report& report);

bool MayRequeue(const Settings& settings, const Job& job);

}  // namespace weft
