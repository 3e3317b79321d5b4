#include "core/attempts/hooks.h"

#include <memory>

namespace weft {
namespace {

const Hook& ConfiguredHook(const State& state, StepKind kind) {
  const HookSettings& hooks = state.cluster().settings.hooks;
  return kind == StepKind::kProlog ? hooks.prolog : hooks.epilog;
}

}  // namespace

Order HookOrder(const State& state, StepId id, const Hook& hook, const std::string& node,
                std::map<Text, std::string> variables) {
  variables.insert(
      {{"SLURM_CLUSTER_NAME", state.cluster().settings.cluster_name}, {"SLURMD_NODENAME", node}});
  HookLaunch launch{hook, node};
  for (const auto& [name, value] : variables)
    launch.variables.push_back(absl::StrCat(name, "=", value));
  return {.kind = OrderKind::kLaunch,
          .step_id = id,
          .kill_wait = state.cluster().settings.kill_wait,
          .hook = std::make_shared<HookLaunch>(std::move(launch))};
}

// Nothing of the user's environment reaches a hook.
std::map<Text, std::string> JobHooks::Variables(StepKind kind, Slot slot) const {
  const Job& job = job_;
  const JobSpec& spec = *job.spec;
  const Allocation& allocation = *job.attempt->allocation;
  const std::string job_id = absl::StrCat(job.id.value());
  std::map<Text, std::string> values = {
      {"SLURM_SCRIPT_CONTEXT", kind == StepKind::kProlog ? "prolog_slurmd" : "epilog_slurmd"},
      {"SLURM_JOB_ID", job_id},
      {"SLURM_JOBID", job_id},
      {"SLURM_JOB_USER", spec.owner.user},
      {"SLURM_JOB_UID", absl::StrCat(spec.owner.uid.value())},
      {"SLURM_UID", absl::StrCat(spec.owner.uid.value())},
      {"SLURM_JOB_GID", absl::StrCat(spec.owner.gid.value())},
      {"SLURM_JOB_ACCOUNT", spec.account},
      {"SLURM_JOB_QOS", std::string(spec.Qos())},
      {"SLURM_JOB_PARTITION", allocation.partition},
      {"SLURM_JOB_NODELIST", state_.jobs().HostListOf(job)},
      {"SLURM_JOB_CONSTRAINTS", job.request->constraint},
      {"SLURM_JOB_RESTART_COUNT", absl::StrCat(job.restarts)},
      {"SLURM_JOB_WORK_DIR", spec.work_dir}};
  if (const std::string gpus = allocation.nodes[slot].Gpus().ToList(); !gpus.empty())
    values.insert({{"SLURM_JOB_GPUS", gpus}, {"CUDA_VISIBLE_DEVICES", gpus}});
  if (job.IsArray())
    values.insert({{"SLURM_ARRAY_JOB_ID", absl::StrCat(job.array_id.value())},
                   {"SLURM_ARRAY_TASK_ID", job.array_tasks.ToString()}});
  if (kind == StepKind::kEpilog)
    values["SLURM_JOB_EXIT_CODE2"] =
        absl::StrCat(job.attempt->result.exit_code, ":", job.attempt->result.signal);
  return values;
}

bool JobHooks::Begin(StepKind kind, Slot slot) {
  if (ConfiguredHook(state_, kind).programs.empty()) return false;
  const auto index = state_.live().layout->FindNode(job_.attempt->allocation->nodes[slot].node);
  if (!index) return false;
  const NodeEntry& node = state_.live().node(*index);
  const bool may_answer =
      node.agent || (agents_expected_ ? !node.record.down : node.record.InService());
  if (!may_answer) return false;
  Send(kind, slot);
  return true;
}

void JobHooks::Send(StepKind kind, Slot slot) {
  state_.batch().Send(
      state_.nodes().AgentOf(job_, slot),
      HookOrder(state_, {job_.id, job_.restarts, kind, slot}, ConfiguredHook(state_, kind),
                job_.attempt->allocation->nodes[slot].node, Variables(kind, slot)));
}

}  // namespace weft
