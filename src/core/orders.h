// Addresses orders to the agents that run a job's script and steps.
#pragma once

#include "core/state.h"

namespace weft {

// Whether it has a script that has been launched, and has not ended.
bool HasScript(const Job& job);
// Whether the agent has a part of the step that has not ended.
bool RunsOn(const State& state, const Job& job, const Step& step, AgentId agent);

// These fill in the order's run.
void SendToScript(State& state, const Job& job, Order order);
void SendToStep(State& state, const Job& job, const Step& step, Order order);
void SendToAll(State& state, const Job& job, const Order& order);

void SendLaunch(State& state, const Job& job);
// To every agent of the step, or to the one given.
void SendStepLaunch(State& state, const Job& job, const Step& step, AgentId only = {});

// With KillWait if the job is being stopped; otherwise what is left is killed at once.
Order StopOrder(const State& state, const Job& job);

template <typename Edit>
void EditRun(Job& job, Edit edit) {
  auto run = std::make_shared<Run>(*job.run);
  edit(*run);
  job.run = std::move(run);
}

}  // namespace weft
