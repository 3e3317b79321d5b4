// The orders that start a job's script, its srun steps and its extern steps.
#pragma once

#include <vector>

#include "state/state.h"

namespace weft {

// Launches the batch script. It summarizes the allocation, so it costs O(nodes of the job).
void SendLaunch(State& state, const Job& job);
// Launches the step on each of its agents, or only on the one given. It summarizes the job and the
// step once, and each agent then adds only the cost of its own nodes.
void SendStepLaunch(State& state, const Job& job, const Step& step, AgentId only = {});
// Launches the one extern step that serves all of the agent's `slots`. It costs O(slots), whatever
// the width of the job. An agent of protocol 1 has no bare extern steps, and is sent none.
void SendExternLaunch(State& state, const Job& job, AgentId agent, std::vector<uint32_t> slots);

}  // namespace weft
