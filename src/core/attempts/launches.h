// The orders that start a job's script, its steps and its extern steps.
#pragma once

#include <vector>

#include "state/state.h"

namespace weft {

void SendLaunch(State& state, const Job& job);
// To every agent of the step, or to the one given.
void SendStepLaunch(State& state, const Job& job, const Step& step, AgentId only = {});
// One extern step serves all the slots that the agent has in the job.
void SendExternLaunch(State& state, const Job& job, AgentId agent, std::vector<uint32_t> slots);

}  // namespace weft
