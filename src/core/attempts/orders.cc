#include "core/attempts/orders.h"

#include <algorithm>
#include <set>

namespace weft {
namespace {

std::map<AgentId, std::vector<uint32_t>> KeepersByAgent(const State& state, const Job& job) {
  std::map<AgentId, std::vector<uint32_t>> positions;
  job.attempt->keepers.ForEach(
      [&](uint32_t position) { positions[state.AgentOf(job, position)].push_back(position); });
  return positions;
}

Text StopCause(JobState outcome) {
  if (outcome == JobState::kTimeout) return "DUE TO TIME LIMIT";
  if (outcome == JobState::kPreempted) return "DUE TO PREEMPTION";
  if (outcome == JobState::kRequeued) return "DUE TO JOB REQUEUE";
  return outcome == JobState::kNodeFail ? "DUE TO NODE FAILURE" : "";
}

}  // namespace

IndexSet Witness::Among(const State& state, const Job& job, const IndexSet& positions) const {
  IndexSet own;
  positions.ForEach([&](uint32_t position) {
    if (SpeaksFor(state, job, position)) own.Append(position);
  });
  return own;
}

bool HasScript(const Job& job) {
  return !job.spec->interactive && !job.attempt->script_ended && job.attempt->prologs.empty();
}

bool RunsOn(const State& state, const Job& job, const Step& step, Witness witness) {
  return std::ranges::any_of(step.nodes, [&](const StepNode& node) {
    return !node.done && witness.SpeaksFor(state, job, node.position);
  });
}

void SendToScript(State& state, const Job& job, Order order) {
  order.step_id = {job.id, job.restarts};
  if (HasScript(job)) state.Send(state.AgentOf(job), std::move(order));
}

void SendToStep(State& state, const Job& job, const Step& step, Order order) {
  order.step_id = {job.id, job.restarts, StepKind::kSrun, step.id};
  std::set<AgentId> agents;
  for (const StepNode& node : step.nodes) {
    if (!node.done) agents.insert(state.AgentOf(job, node.position));
  }
  for (const AgentId agent : agents) state.Send(agent, order);
}

void SendToAll(State& state, const Job& job, const Order& order) {
  // The script first, or it might go on to its next line, or end, when a step is stopped under it.
  SendToScript(state, job, order);
  for (const Step& step : job.attempt->steps) SendToStep(state, job, step, order);
}

void SendToKeepers(State& state, const Job& job, Order order) {
  order.step_id = {job.id, job.restarts, StepKind::kExtern};
  for (const auto& [agent, positions] : KeepersByAgent(state, job)) state.Send(agent, order);
}

void SendKeeperLaunch(State& state, const Job& job, AgentId only) {
  for (auto& [agent, positions] : KeepersByAgent(state, job)) {
    if (only != AgentId() && agent != only) continue;
    SendExternLaunch(state, job, agent, std::move(positions));
  }
}

Order StopOrder(const State& state, const Job& job) {
  const JobState outcome = job.attempt->outcome;
  return {
      .kind = OrderKind::kStop,
      .kill_wait = outcome == JobState::kPending ? Duration() : state.cluster().settings.kill_wait,
      .cause = job.attempt->cause.empty() ? std::string(StopCause(outcome)) : job.attempt->cause};
}

}  // namespace weft
