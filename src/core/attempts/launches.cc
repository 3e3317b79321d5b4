#include "core/attempts/launches.h"

#include "policy/parsed_request.h"

namespace weft {
namespace {

Launch MakeLaunch(const State& state, Job job, uint32_t position) {
  const Settings& settings = state.cluster().settings;
  const auto node = state.live().layout->FindNode(job.attempt->allocation->nodes[position].node);
  if (!job.attempt->steps.empty())
    EditAttempt(job, [](Attempt& attempt) { attempt.steps.clear(); });
  return {std::move(job),
          settings.cluster_name,
          node ? state.cluster().nodes[*node].cpus : 0,
          settings.append_output,
          settings.propagated_limits,
          settings.withheld_limits,
          {},
          0,
          settings.hooks.task_prolog};
}

Order LaunchOrder(const State& state, StepId step_id, Launch launch) {
  return {.kind = OrderKind::kLaunch,
          .step_id = step_id,
          .kill_wait = state.cluster().settings.kill_wait,
          .launch = std::make_shared<Launch>(std::move(launch))};
}

}  // namespace

void SendLaunch(State& state, const Job& job) {
  state.Send(state.AgentOf(job),
             LaunchOrder(state, {job.id, job.restarts}, MakeLaunch(state, job, 0)));
}

void SendStepLaunch(State& state, const Job& job, const Step& step, AgentId only) {
  uint32_t hosts = 0;
  for (const StepNode& node : step.nodes) {
    if (node.host != hosts) continue;
    ++hosts;
    const AgentId agent = state.AgentOf(job, node.position);
    if (only != AgentId() && agent != only) continue;
    Launch launch = MakeLaunch(state, job, node.position);
    launch.step = step;
    launch.own_host = node.host;
    state.Send(agent, LaunchOrder(state, {job.id, job.restarts, StepKind::kSrun, step.id},
                                  std::move(launch)));
  }
}

void SendExternLaunch(State& state, const Job& job, AgentId agent, std::vector<uint32_t> slots) {
  Launch launch = MakeLaunch(state, job, slots.front());
  launch.positions = std::move(slots);
  launch.scratch_size = ScratchQuota(state.cluster().settings.node_rules.scratch, *job.request);
  state.Send(agent,
             LaunchOrder(state, {job.id, job.restarts, StepKind::kExtern}, std::move(launch)));
}

}  // namespace weft
