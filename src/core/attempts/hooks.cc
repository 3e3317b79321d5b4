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
std::map<Text, std::string> JobHooks::Variables(StepKind kind) const {
  const Job& job = job_;
  const JobSpec& spec = *job.spec;
  const Allocation& allocation = *job.attempt->allocation;
  const std::string job_id = absl::StrCat(job.id.value());
  std::map<Text, std::string> values = {

      {"SLURM_JOB_ID", job_id},
      {"SLURM_JOBID", job_id},
      {"SLURM_JOB_NAME", spec.name},
      {"SLURM_JOB_COMMENT", spec.comment},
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
  const NodeAllocation& held = job_.attempt->allocation->nodes[slot];
  std::map<Text, std::string> values = Variables(kind);
  values["SLURM_SCRIPT_CONTEXT"] = kind == StepKind::kProlog ? "prolog_slurmd" : "epilog_slurmd";
  if (const std::string gpus = held.Gpus().ToList(); !gpus.empty())
    values.insert({{"SLURM_JOB_GPUS", gpus}, {"CUDA_VISIBLE_DEVICES", gpus}});
  state_.batch().Send(state_.nodes().AgentOf(job_, slot),
                      HookOrder(state_, {job_.id, job_.restarts, kind, slot},
                                ConfiguredHook(state_, kind), held.node, std::move(values)));
}

void JobHooks::RunOnController(StepKind kind) {
  const Settings& settings = state_.cluster().settings;
  const bool is_prolog = kind == StepKind::kProlog;
  std::map<Text, std::string> values = Variables(kind);
  values.insert({{"SLURM_SCRIPT_CONTEXT", is_prolog ? "prolog_slurmctld" : "epilog_slurmctld"},
                 {"SLURM_CLUSTER_NAME", settings.cluster_name},
                 {"SLURM_JOB_GROUP", job_.spec->owner.group}});
  // These two are in the form that wait(2) gives.
  const auto wait_status = [](const StepResult& result) {
    return absl::StrCat((result.exit_code * 256) + result.signal);
  };
  if (!is_prolog)
    values.insert({{"SLURM_JOB_EXIT_CODE", wait_status(job_.attempt->result)},
                   {"SLURM_JOB_DERIVED_EC", wait_status(job_.attempt->steps_result)}});
  ProgramRun run{
      .title = absl::StrCat(is_prolog ? "Prolog" : "Epilog", "Slurmctld for job ", job_.id.value()),
      .hook = is_prolog ? settings.hooks.controller_prolog : settings.hooks.controller_epilog,
      .awaited = StepId{job_.id, job_.restarts, kind}};
  for (const auto& [name, value] : values) run.variables.push_back(absl::StrCat(name, "=", value));
  state_.batch().Run(std::move(run));
}

}  // namespace weft
