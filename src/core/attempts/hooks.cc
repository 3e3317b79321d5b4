#include "core/attempts/hooks.h"

#include <algorithm>
#include <map>
#include <memory>

#include "absl/strings/match.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/orders.h"
#include "core/nodes/node_control.h"

namespace weft {
namespace {

constexpr Text kHealthCheck = "HealthCheckProgram";

bool IsProlog(StepId hook) { return hook.kind == StepKind::kProlog; }

Order HookOrder(const State& state, StepId step_id, const Hook& hook, const std::string& node,
                std::map<Text, std::string> values) {
  values.insert(
      {{"SLURM_CLUSTER_NAME", state.cluster().settings.cluster_name}, {"SLURMD_NODENAME", node}});
  HookLaunch launch{hook, node};
  for (const auto& [name, value] : values)
    launch.variables.push_back(absl::StrCat(name, "=", value));
  return {.kind = OrderKind::kLaunch,
          .step_id = step_id,
          .kill_wait = state.cluster().settings.kill_wait,
          .hook = std::make_shared<HookLaunch>(std::move(launch))};
}

// Nothing of the user's environment reaches a hook.
std::map<Text, std::string> JobValues(const Job& job, StepId id) {
  const JobSpec& spec = *job.spec;
  const Allocation& allocation = *job.attempt->allocation;
  const std::string job_id = absl::StrCat(job.id.value());
  std::map<Text, std::string> values = {
      {"SLURM_SCRIPT_CONTEXT", IsProlog(id) ? "prolog_slurmd" : "epilog_slurmd"},
      {"SLURM_JOB_ID", job_id},
      {"SLURM_JOBID", job_id},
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
  if (const std::string gpus = allocation.nodes[id.number].Gpus().ToList(); !gpus.empty())
    values.insert({{"SLURM_JOB_GPUS", gpus}, {"CUDA_VISIBLE_DEVICES", gpus}});
  if (job.IsArray())
    values.insert({{"SLURM_ARRAY_JOB_ID", absl::StrCat(job.array_id.value())},
                   {"SLURM_ARRAY_TASK_ID", job.array_tasks.ToString()}});
  if (!IsProlog(id))
    values["SLURM_JOB_EXIT_CODE2"] =
        absl::StrCat(job.attempt->result.exit_code, ":", job.attempt->result.signal);
  return values;
}

// A node that is silent, and out of service, might never answer.
IndexSet Reachable(const State& state, const Job& job) {
  IndexSet positions;
  const std::vector<NodeAllocation>& nodes = job.attempt->allocation->nodes;
  for (uint32_t position = 0; position < nodes.size(); ++position) {
    const auto index = state.cluster().FindNode(nodes[position].node);
    if (index && (state.live().node(*index).agent ||
                  state.live().node(*index).status.state == NodeState::kInService))
      positions.Append(position);
  }
  return positions;
}

// Empty if it succeeded.
std::string FailureOf(const StepResult& result) {
  if (result.lost || result.stopped) return "it was cut off";
  return result.launch_error;
}

void FailForProlog(State& state, Job job, const std::string& cause) {
  EditAttempt(job, [](Attempt& attempt) {
    attempt.result.stopped = true;
    attempt.script_ended = true;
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
  for (const NodeJob& running : node.jobs)
    cpus += live.FindJob(running.job)->attempt->allocation->nodes[running.position].cpus.size();
  if (node.status.state != NodeState::kInService && !hooks.checks_drained &&
      node.status.set_by != kHealthCheck)
    return false;
  return cpus == 0                                 ? hooks.checks_idle
         : cpus < live.cluster().nodes[index].cpus ? hooks.checks_mixed
                                                   : hooks.checks_full;
}

}  // namespace

bool BeginPrologs(State& state, Job& job) {
  if (state.cluster().settings.hooks.prolog.programs.empty()) return false;
  EditAttempt(job, [&](Attempt& attempt) { attempt.prologs = Reachable(state, job); });
  job.attempt->prologs.ForEach([&](uint32_t position) {
    SendHook(state, job, {job.id, job.restarts, StepKind::kProlog, position});
  });
  return !job.attempt->prologs.empty();
}

bool BeginEpilogs(State& state, Job& job) {
  if (state.cluster().settings.hooks.epilog.programs.empty() || job.attempt->epilogs_begun)
    return false;
  EditAttempt(job, [&](Attempt& attempt) {
    attempt.epilogs = Reachable(state, job);
    attempt.epilogs_begun = true;
  });
  job.attempt->epilogs.ForEach([&](uint32_t position) {
    SendHook(state, job, {job.id, job.restarts, StepKind::kEpilog, position});
  });
  return !job.attempt->epilogs.empty();
}

std::vector<StepId> HooksOn(const State& state, const Job& job, Witness witness) {
  std::vector<StepId> runs;
  for (const StepKind kind : {StepKind::kProlog, StepKind::kEpilog}) {
    (kind == StepKind::kProlog ? job.attempt->prologs : job.attempt->epilogs)
        .ForEach([&](uint32_t position) {
          if (witness.SpeaksFor(state, job, position))
            runs.push_back({job.id, job.restarts, kind, position});
        });
  }
  return runs;
}

void SendHook(State& state, const Job& job, StepId id) {
  const HookSettings& hooks = state.cluster().settings.hooks;
  state.Send(state.AgentOf(job, id.number),
             HookOrder(state, id, IsProlog(id) ? hooks.prolog : hooks.epilog,
                       job.attempt->allocation->nodes[id.number].node, JobValues(job, id)));
}

void EndHook(State& state, Job job, StepId id, const StepResult& result) {
  EditAttempt(job, [id](Attempt& attempt) {
    IndexSet& open = IsProlog(id) ? attempt.prologs : attempt.epilogs;
    open = open.Minus(IndexSet::Of(id.number));
  });
  if (const std::string failure = FailureOf(result); !failure.empty()) {
    const Text hook = IsProlog(id) ? "Prolog" : "Epilog";
    const std::string& node = job.attempt->allocation->nodes[id.number].node;
    if (const auto index = state.cluster().FindNode(node))
      DrainNode(state, *index, hook,
                absl::StrCat(hook, " error for job ", job.id.value(), ": ", failure));
    if (IsProlog(id) && job.state != JobState::kCompleting)
      return FailForProlog(state, std::move(job),
                           absl::StrCat("Prolog error on ", node, ": ", failure));
  }
  if (job.attempt->script_ended) return FinishRun(state, job, job.attempt->result);
  state.Put(job);
  if (!job.attempt->prologs.empty() || !HasScript(job)) return;
  SendLaunch(state, job);
  if (job.state == JobState::kSuspended) SendToScript(state, job, {.kind = OrderKind::kSuspend});
}

void CheckHealth(State& state, AgentId only) {
  const Hook& hook = state.cluster().settings.hooks.health_check;
  for (NodeIndex index = 0; !hook.programs.empty() && index < state.cluster().nodes.size();
       ++index) {
    const std::shared_ptr<const AgentLink>& agent = state.live().node(index).agent;
    if (agent && (only == AgentId() ? IsChecked(state.live(), index) : agent->id == only))
      state.Send(agent->id, HookOrder(state, {kNoJob, 0, StepKind::kHealthCheck, index}, hook,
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
