#include "core/attempts/hooks.h"

#include <algorithm>
#include <map>
#include <memory>

#include "absl/strings/match.h"
#include "core/attempts/lifecycle.h"
#include "core/nodes/node_control.h"
#include "core/attempts/orders.h"

namespace weft {
namespace {

constexpr Text kHealthCheck = "HealthCheckProgram";

bool IsProlog(uint32_t number) { return number < kFirstEpilog; }
uint32_t PositionOf(uint32_t number) {
  return number - (IsProlog(number) ? kFirstProlog : kFirstEpilog);
}

Order HookOrder(const State& state, RunId run, const Hook& hook, const std::string& node,
                std::map<Text, std::string> values) {
  values.insert(
      {{"SLURM_CLUSTER_NAME", state.cluster().settings.cluster_name}, {"SLURMD_NODENAME", node}});
  HookLaunch launch{hook, node};
  for (const auto& [name, value] : values)
    launch.variables.push_back(absl::StrCat(name, "=", value));
  return {.kind = OrderKind::kLaunch,
          .run = run,
          .kill_wait = state.cluster().settings.kill_wait,
          .hook = std::make_shared<HookLaunch>(std::move(launch))};
}

// Nothing of the user's environment reaches a hook.
std::map<Text, std::string> JobValues(const Job& job, uint32_t number) {
  const JobSpec& spec = *job.spec;
  const Allocation& allocation = *job.run->allocation;
  const std::string id = absl::StrCat(job.id.value());
  std::map<Text, std::string> values = {
      {"SLURM_SCRIPT_CONTEXT", IsProlog(number) ? "prolog_slurmd" : "epilog_slurmd"},
      {"SLURM_JOB_ID", id},
      {"SLURM_JOBID", id},
      {"SLURM_JOB_USER", spec.owner.user},
      {"SLURM_JOB_UID", absl::StrCat(spec.owner.uid.value())},
      {"SLURM_UID", absl::StrCat(spec.owner.uid.value())},
      {"SLURM_JOB_GID", absl::StrCat(spec.owner.gid.value())},
      {"SLURM_JOB_ACCOUNT", spec.account},
      {"SLURM_JOB_QOS", std::string(spec.Qos())},
      {"SLURM_JOB_PARTITION", allocation.partition},
      {"SLURM_JOB_NODELIST", allocation.HostList()},
      {"SLURM_JOB_CONSTRAINTS", job.request->constraint},
      {"SLURM_JOB_RESTART_COUNT", absl::StrCat(job.restarts)},
      {"SLURM_JOB_WORK_DIR", spec.work_dir}};
  if (const std::string gpus = allocation.nodes[PositionOf(number)].Gpus().ToList(); !gpus.empty())
    values.insert({{"SLURM_JOB_GPUS", gpus}, {"CUDA_VISIBLE_DEVICES", gpus}});
  if (job.IsArray())
    values.insert({{"SLURM_ARRAY_JOB_ID", absl::StrCat(job.array_id.value())},
                   {"SLURM_ARRAY_TASK_ID", job.array_tasks.ToString()}});
  if (!IsProlog(number))
    values["SLURM_JOB_EXIT_CODE2"] =
        absl::StrCat(job.run->result.exit_code, ":", job.run->result.signal);
  return values;
}

// A node that is silent, and out of service, might never answer.
IndexSet Reachable(const State& state, const Job& job) {
  IndexSet positions;
  const std::vector<NodeAllocation>& nodes = job.run->allocation->nodes;
  for (uint32_t position = 0; position < nodes.size(); ++position) {
    const auto index = state.cluster().FindNode(nodes[position].node);
    if (index && (state.live().node(*index).agent ||
                  state.live().node(*index).status.mark == NodeMark::kInService))
      positions.Append(position);
  }
  return positions;
}

// Empty if it succeeded.
std::string FailureOf(const RunResult& result) {
  if (result.lost || result.stopped) return "it was cut off";
  return result.launch_error;
}

void FailForProlog(State& state, Job job, const std::string& cause) {
  EditRun(job, [](Run& run) {
    run.result.stopped = true;
    run.script_ended = true;
  });
  const Settings& settings = state.cluster().settings;
  if (settings.hooks.hold_on_prolog_failure && MayRequeue(settings, job))
    job.hold = std::max(job.hold, Hold::kByUser);
  StopForNodeFault(state, std::move(job), cause);
}

bool IsChecked(const Snapshot& live, NodeIndex index) {
  const HookSettings& hooks = live.cluster().settings.hooks;
  const NodeEntry& node = live.node(index);
  uint32_t cpus = 0;
  for (const Tenant& tenant : node.tenants)
    cpus += live.FindJob(tenant.job)->run->allocation->nodes[tenant.position].cpus.size();
  if (node.status.mark != NodeMark::kInService && !hooks.checks_drained &&
      node.status.marked_by != kHealthCheck)
    return false;
  return cpus == 0                                 ? hooks.checks_idle
         : cpus < live.cluster().nodes[index].cpus ? hooks.checks_mixed
                                                   : hooks.checks_full;
}

}  // namespace

bool BeginPrologs(State& state, Job& job) {
  if (state.cluster().settings.hooks.prolog.programs.empty()) return false;
  EditRun(job, [&](Run& run) { run.prologs = Reachable(state, job); });
  job.run->prologs.ForEach(
      [&](uint32_t position) { SendHook(state, job, kFirstProlog + position); });
  return !job.run->prologs.empty();
}

bool BeginEpilogs(State& state, Job& job) {
  if (state.cluster().settings.hooks.epilog.programs.empty() || job.run->epilogs_begun)
    return false;
  EditRun(job, [&](Run& run) {
    run.epilogs = Reachable(state, job);
    run.epilogs_begun = true;
  });
  job.run->epilogs.ForEach(
      [&](uint32_t position) { SendHook(state, job, kFirstEpilog + position); });
  return !job.run->epilogs.empty();
}

std::vector<RunId> HooksOn(const State& state, const Job& job, Witness witness) {
  std::vector<RunId> runs;
  for (const uint32_t first : {kFirstProlog, kFirstEpilog}) {
    (IsProlog(first) ? job.run->prologs : job.run->epilogs).ForEach([&](uint32_t position) {
      if (witness.SpeaksFor(state, job, position))
        runs.push_back({job.id, job.restarts, first + position});
    });
  }
  return runs;
}

void SendHook(State& state, const Job& job, uint32_t number) {
  const HookSettings& hooks = state.cluster().settings.hooks;
  state.Send(
      state.AgentOf(job, PositionOf(number)),
      HookOrder(state, {job.id, job.restarts, number},
                IsProlog(number) ? hooks.prolog : hooks.epilog,
                job.run->allocation->nodes[PositionOf(number)].node, JobValues(job, number)));
}

void EndHook(State& state, Job job, uint32_t number, const RunResult& result) {
  EditRun(job, [number](Run& run) {
    IndexSet& open = IsProlog(number) ? run.prologs : run.epilogs;
    open = open.Minus(IndexSet::Of(PositionOf(number)));
  });
  if (const std::string failure = FailureOf(result); !failure.empty()) {
    const Text hook = IsProlog(number) ? "Prolog" : "Epilog";
    const std::string& node = job.run->allocation->nodes[PositionOf(number)].node;
    if (const auto index = state.cluster().FindNode(node))
      DrainNode(state, *index, hook,
                absl::StrCat(hook, " error for job ", job.id.value(), ": ", failure));
    if (IsProlog(number) && job.state != JobState::kCompleting)
      return FailForProlog(state, std::move(job),
                           absl::StrCat("Prolog error on ", node, ": ", failure));
  }
  if (job.run->script_ended) return FinishRun(state, job, job.run->result);
  state.Put(job);
  if (!job.run->prologs.empty() || !HasScript(job)) return;
  SendLaunch(state, job);
  if (job.state == JobState::kSuspended) SendToScript(state, job, {.kind = OrderKind::kSuspend});
}

void CheckHealth(State& state, AgentId only) {
  const Hook& hook = state.cluster().settings.hooks.health_check;
  for (NodeIndex index = 0; !hook.programs.empty() && index < state.cluster().nodes.size();
       ++index) {
    const std::shared_ptr<const AgentLink>& agent = state.live().node(index).agent;
    if (agent && (only == AgentId() ? IsChecked(state.live(), index) : agent->id == only))
      state.Send(agent->id, HookOrder(state, {kNoJob, 0, kFirstHealthCheck + index}, hook,
                                      state.cluster().nodes[index].name,
                                      {{"SLURM_SCRIPT_CONTEXT", "health_check"}}));
  }
}

void AcceptHealth(State& state, AgentId agent, const Report& report) {
  // One that was cut off says nothing of its node, not even its name.
  const auto index = state.cluster().FindNode(report.result.node);
  if (!index || report.result.stopped || !state.live().node(*index).agent ||
      state.live().node(*index).agent->id != agent)
    return;
  if (report.result.launch_error.empty()) return UndrainNode(state, *index, kHealthCheck);
  DrainNode(state, *index, kHealthCheck, "Health check failed: " + report.result.launch_error);
}

}  // namespace weft
