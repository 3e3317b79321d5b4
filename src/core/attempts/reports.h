// Acts on the end of something that a job ran on a node: its script, a step, or a hook.
#pragma once

#include <span>
#include <vector>

#include "state/state.h"

namespace weft {

// What the job has been told to run on these nodes and has not reported: hooks first, and then the
// extern step, the script and the steps, which is the order of their launches.
std::vector<StepId> UnreportedSteps(const Job& job, std::span<const Slot> slots);

// `slots` are the job's nodes that the report is about. A report that has been heard before, or is
// about an earlier attempt, changes nothing.
void AcceptEnd(State& state, std::span<const Slot> slots, const Report& report);
// The same for the nodes that the agent serves.
void AcceptEnd(State& state, AgentId agent, const Report& report);

// Has the node's jobs stopped. Each is requeued once it is known to have ended.
// With `spare_untouched`, those that have not begun there go on.
void StopJobsOnNode(State& state, NodeIndex index, bool spare_untouched = false);
// For a node on which nothing of the job runs any more, and from which no report will come.
void FailJobOnDeadNode(State& state, NodeJob running);
void FailJobsOnDeadNode(State& state, NodeIndex index);

}  // namespace weft
