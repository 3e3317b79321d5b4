// What an attempt waits for before anything of it runs: its nodes' boots, and PrologSlurmctld.
// EpilogSlurmctld is here too, as that hook's counterpart.
#pragma once

#include <string>

#include "state/state.h"

namespace weft {

// Lets the jobs that wait for this node go on, if it is up.
void AdvanceBootingJobs(State& state, NodeIndex index);
// Requeues the jobs that have not begun on this node, or fails those that cannot be requeued.
void StopBootingJobs(State& state, NodeIndex index, const std::string& cause);

// `id` is from ProgramRun::awaited, and `failure` is empty if the hook has succeeded.
void AcceptControllerHookEnd(State& state, const StepId& id, const std::string& failure);
// For a controller that has just started: runs again the hooks whose ends were not stored.
void RepeatControllerHooks(State& state);

}  // namespace weft
