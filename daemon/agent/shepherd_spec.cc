#include "daemon/agent/shepherd_spec.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "codec/job.h"
#include "daemon/agent/node_spec.h"
#include "node/job_environment.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

// Runs after the login files, and restores the variables that the submitter chose over theirs.
// Their values are kept off the command line, where other users could read them.
constexpr Text kAfterLogin =
    R"(for n in ${!WEFT_KEEP_@}; do export "${n#WEFT_KEEP_}=${!n}"; unset "$n"; done; exec "$@")";

bool StartsLoginShell(Text script) {
  const Text first_line = script.substr(0, script.find('\n'));
  const size_t options = first_line.find(" -");
  return options != Text::npos && absl::StrContains(first_line, "bash") &&
         absl::StrContains(first_line.substr(options), 'l');
}

Variables BaseVariables(const OwnerEntry& user, const Environment& environment) {
  Variables variables = InheritVariables(environment.variables);
  RemoveGpuVariables(variables);
  if (!environment.from_login) return variables;
  for (const auto& [name, value] : Variables(variables)) variables["WEFT_KEEP_" + name] = value;
  variables.insert({{"HOME", user.home},
                    {"SHELL", user.shell},
                    {"USER", user.name},
                    {"LOGNAME", user.name},
                    {"PATH", "/usr/local/bin:/usr/bin:/bin"}});
  return variables;
}

Variables MakeVariables(const Host& host, const Order& order, const std::vector<VisibleGpu>& gpus) {
  const Launch& launch = *order.launch;
  const Payload& payload = *order.payload;
  Variables variables = BaseVariables(*order.owner, payload.environment);
  Variables own = {{"SLURM_CONF", host.config_path}};
  SetJobVariables(launch.job, *launch.allocation, launch.cluster, own);
  SetBatchVariables(launch.nodes.front().held, own);
  for (const LaunchedComponent& component : launch.components)
    SetComponentVariables(component, own);
  SetVisibleGpus(gpus, own);
  for (auto& [name, value] : own) {
    variables.erase("WEFT_KEEP_" + name);
    variables[name] = std::move(value);
  }
  variables.try_emplace("TMPDIR", "/tmp");
  if (payload.environment.from_login && !host.scratch_directory.empty())
    variables.try_emplace("WEFT_KEEP_TMPDIR", "/tmp");
  if (!host.client_dir.empty() &&
      (payload.environment.from_login || StartsLoginShell(payload.script))) {
    if (const std::string theirs = std::exchange(variables["BASH_ENV"], host.bash_env);
        theirs != host.bash_env) {
      variables["WEFT_BASH_ENV"] = theirs;
    }
  }
  return variables;
}

// Lets SSH sessions join the step on this node.
void DescribeLoginsOn(const Host& host, const Order& order, const std::vector<VisibleGpu>& gpus,
                      spool::NodeSpec& node) {
  const std::string job = absl::StrCat(order.step_id.job.value());
  Variables variables = {{"SLURM_CONF", host.config_path},
                         {"SLURM_JOB_ID", job},
                         {"SLURM_JOBID", job},
                         {"SLURMD_NODENAME", node.name()}};
  SetVisibleGpus(gpus, variables);
  codec::Put(JoinVariables(variables), *node.mutable_login_variables());
}

void DescribeBatch(const Host& host, const Order& order, spool::ShepherdSpec& spec) {
  const LaunchedJob& job = order.launch->job;
  const Environment& environment = order.payload->environment;
  spool::BatchSpec& batch = *spec.mutable_batch();
  spec.set_label("batch");
  const LaunchNode& own = order.launch->nodes.front();
  const std::vector<VisibleGpu> gpus =
      GrantDevices(host, own.held, own.held.Gpus(), AddNode(host, order.step_id, own, spec));
  // The job may have no extern step. If it has a namespace, only its extern step knows the way in.
  if (!order.launch->extern_has_shepherd) {
    spec.set_login_record(LoginRecordPath(host.spool, order.step_id));
    DescribeLoginsOn(host, order, gpus, *spec.mutable_nodes(0));
  }
  if (environment.from_login) {
    for (const Text word :
         std::initializer_list<Text>{"/bin/bash", "-l", "-c", kAfterLogin, "bash"})
      batch.add_command(std::string(word));
  }
  batch.add_command(FolderOf(host, order.step_id).ScriptPath());
  codec::Put(job.spec->arguments, *batch.mutable_command());
  *spec.mutable_environment() =
      Encode(Environment{.variables = JoinVariables(MakeVariables(host, order, gpus)),
                         .umask = environment.umask,
                         .limits = PropagatedLimits(*order.launch, environment)});
  batch.set_work_dir(job.spec->work_dir);
  if (!job.spec->notice.empty())
    batch.set_log_preamble(absl::StrCat("weft: ", job.spec->notice, "\n"));
  if (order.owner->may_lack_groups)
    batch.mutable_log_preamble()->append(
        "weft: warning: the directory service did not answer, so the job may lack some of your "
        "groups\n");
  *batch.mutable_options() = Encode(*job.spec);
  batch.mutable_options()->clear_arguments();  // They are in the command already.
  const BatchFiles files = order.launch->files.value_or(BatchFiles());
  batch.set_input(files.input);
  batch.set_output(files.output);
  batch.set_error(files.error);
  batch.set_append_output(job.spec->append_output.value_or(order.launch->append_output));
}

void DescribeStepNode(const Host& host, const Order& order, const LaunchNode& own,
                      spool::ShepherdSpec& spec) {
  const StepSummary& step = *order.launch->step;
  const StepPart& part = own.part;
  spool::NodeSpec& node = AddNode(host, order.step_id, own, spec);
  node.set_memory_bytes(part.memory.bytes());
  if (host.machine)
    codec::Put(host.machine->ThreadsOf(part.cpus, own.configured_cpus), *node.mutable_cpus());
  part.ranks.ForEach([&node](uint32_t rank) { node.add_ranks(rank); });
  std::vector<VisibleGpu> gpus = GrantDevices(host, own.held, part.gpus, node);
  DealGpuMix(own.held, part.gpus, step.gpu_mix, part.ranks.size(), gpus);
  for (const VisibleGpu& gpu : gpus) {
    spool::GpuSpec& seen = *node.add_gpus();
    seen.set_name(gpu.name);
    seen.set_ordinal(gpu.ordinal);
    seen.set_variables(gpu.variables);
    seen.set_cpus(gpu.cpus.ToString());
    if (gpu.task) seen.set_task(*gpu.task);
  }
  Variables variables;
  SetStepNodeVariables(step, own, variables);
  codec::Put(JoinVariables(variables), *node.mutable_variables());
  spec.mutable_step()->set_ids_per_task(step.ids_per_task * node.cpus_size() / part.cpus.size());
}

// The PMIx server on each host has to know the host of every rank.
void DescribePmixJob(const Order& order, spool::PmixJob& pmix) {
  const StepSummary& step = *order.launch->step;
  pmix.set_name("weft." + StepFolderName(order.step_id));
  pmix.set_size(step.tasks);
  pmix.set_own_host(order.launch->own_host);
  const std::vector<std::vector<uint32_t>> ranks = ExpandRanks(step.ranks);
  std::vector<std::string> names =
      ExpandHostList(step.host_list.empty() ? step.node_list : step.host_list)
          .value_or(std::vector<std::string>());
  names.resize(ranks.size());
  for (size_t number = 0; number < ranks.size(); ++number) {
    spool::HostRanks& host = *pmix.add_hosts();
    host.set_name(std::move(names[number]));
    codec::Put(ranks[number], *host.mutable_ranks());
  }
}

void DescribeStep(const Host& host, const Order& order, spool::ShepherdSpec& spec) {
  const Launch& launch = *order.launch;
  const StepSummary& step = *launch.step;
  spool::StepSpec& out = *spec.mutable_step();
  spec.set_label(step.label);
  out.set_gpus_per_task(step.gpus_per_task);
  out.set_time_limit(step.time_limit.count());
  if (host.machine) {
    codec::Put(host.machine->Groups(host.machine->sockets), *out.mutable_sockets());
    codec::Put(host.machine->Groups(host.machine->cores), *out.mutable_cores());
  }
  codec::Put(launch.propagated_limits, *out.mutable_propagated_limits());
  codec::Put(launch.withheld_limits, *out.mutable_withheld_limits());

  Variables variables = {{"SLURM_CONF", host.config_path}};
  SetJobVariables(launch.job, *launch.allocation, launch.cluster, variables);
  SetStepVariables(step, variables);
  codec::Put(JoinVariables(variables), *spec.mutable_environment()->mutable_variables());
  SetStepCounts(step, variables);
  codec::Put(JoinVariables(variables), *out.mutable_own_variables());

  DescribePmixJob(order, *out.mutable_pmix());
  for (const LaunchNode& own : launch.nodes) DescribeStepNode(host, order, own, spec);
}

void DescribeExternStep(const Host& host, const Order& order, spool::ShepherdSpec& spec) {
  constexpr size_t kRandomBytes = 6;  // Users may be able to make files in the scratch directory.
  for (const LaunchNode& own : order.launch->nodes) {
    spool::NodeSpec& node = AddNode(host, order.step_id, own, spec);
    DescribeLoginsOn(host, order, GrantDevices(host, own.held, own.held.Gpus(), node), node);
  }
  spec.set_login_record(LoginRecordPath(host.spool, order.step_id));
  spec.set_lease(order.launch->job.lease.count());
  if (!order.launch->extern_has_shepherd) return;
  const NodeRules& rules = host.setup.rules;
  spool::ExternSpec& extern_step = *spec.mutable_extern_step();
  extern_step.set_private_shm(host.can_mount && rules.private_shm);
  for (const std::string& path : {DirectoryOf(host.config_path), host.spool, host.client_dir})
    extern_step.add_kept_paths(path);
  if (host.scratch_directory.empty()) return;
  extern_step.set_stem(absl::StrCat(host.scratch_directory, "/weft-", spec.job(), "-",
                                    RandomHex(kRandomBytes), "-"));
  if (host.can_mount) extern_step.set_mount(rules.scratch.mount);
  if (host.has_quotas) extern_step.set_quota_bytes(order.launch->scratch_size.bytes());
  extern_step.set_reserve(host.machine.has_value());
}

// Adds what a batch script and an srun step have in common, and an extern step lacks.
void AddUserProcessRules(const Host& host, const Order& order, spool::ShepherdSpec& spec) {
  const LaunchedJob& job = order.launch->job;
  for (const NiceRule& rule : host.setup.rules.nice) {
    if (job.time_limit >= rule.time_limit) spec.set_nice(rule.nice);
  }
  spec.set_unkillable_timeout(host.setup.rules.unkillable_timeout.count());
  spec.set_lease(job.lease.count());
  spec.set_lease_file(host.LeasePath());
  spec.set_resume_lease(order.launch->resume_lease.count());
  if (spec.resume_lease() > 0) spec.set_resume_lease_file(ResumeLeasePath(host, order.step_id));
  spec.set_container_runtime(host.setup.rules.container_runtime);
  spec.set_peak_file(FolderOf(host, order.step_id).PeakPath());
  if (host.machine) {
    codec::Put(host.machine->domains, *spec.mutable_domains());
    codec::Put(host.machine->domain_ids, *spec.mutable_domain_ids());
  }
  if (order.launch->extern_has_shepherd)
    spec.set_extern_socket(FolderOf(host, {job.id, job.attempt, StepKind::kExtern}).DataPath());
}

spool::HookSpec SpecOf(const Hook& hook) {
  spool::HookSpec spec;
  codec::Put(hook.programs, *spec.mutable_programs());
  codec::Put(hook.arguments, *spec.mutable_arguments());
  spec.set_timeout(hook.timeout.count());
  return spec;
}

spool::ShepherdSpec MakeHookSpec(const Host& host, const Order& order, const HookLaunch& launch) {
  spool::ShepherdSpec spec;
  spec.mutable_identity()->set_uid(geteuid());
  spec.mutable_identity()->set_gid(getegid());
  spec.set_kill_wait(order.kill_wait.count());
  spec.add_nodes()->set_name(launch.node);
  *spec.mutable_hook() = SpecOf(launch.hook);
  if (const StepId id = order.step_id; id.kind == StepKind::kProlog)
    spec.set_login_record(LoginRecordPath(host.spool, {id.job, id.attempt, StepKind::kExtern}));
  v1::Environment& environment = *spec.mutable_environment();
  codec::Put(launch.variables, *environment.mutable_variables());
  codec::Put(HookVariables(host), *environment.mutable_variables());
  return spec;
}

}  // namespace

std::vector<std::string> HookVariables(const Host& host) {
  return {"SLURM_CONF=" + host.config_path,
          absl::StrCat("PATH=", host.client_dir, host.client_dir.empty() ? "" : ":",
                       "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")};
}

std::string BashEnvText(const std::string& client_dir) {
  const std::string directory = ShellQuoted(client_dir);
  return absl::StrCat("case :$PATH: in *:", directory, ":*) ;; *) PATH=", directory,
                      ":$PATH ;; esac\n",
                      "if [ -r \"${WEFT_BASH_ENV-}\" ]; then . \"$WEFT_BASH_ENV\"; fi\n");
}

spool::ShepherdSpec MakeShepherdSpec(const Host& host, const Order& order) {
  if (order.hook) return MakeHookSpec(host, order, *order.hook);
  const Owner& owner = order.launch->job.spec->owner;
  spool::ShepherdSpec spec;
  spec.set_job(order.step_id.job.value());
  spec.mutable_identity()->set_uid(owner.uid.value());
  spec.mutable_identity()->set_gid(owner.gid.value());
  if (order.owner) codec::Put(order.owner->groups, *spec.mutable_identity()->mutable_groups());
  *spec.mutable_cgroups() = host.cgroups;
  if (!order.launch->task_prolog.programs.empty())
    *spec.mutable_task_prolog() = SpecOf(order.launch->task_prolog);
  if (!order.launch->task_epilog.programs.empty())
    *spec.mutable_task_epilog() = SpecOf(order.launch->task_epilog);
  spec.set_cgroup_name(StepCgroupName(order.step_id));
  spec.set_kill_wait(order.kill_wait.count());
  spec.set_swap_percent(host.setup.rules.swap_percent);
  if (order.step_id.kind == StepKind::kExtern) {
    DescribeExternStep(host, order, spec);
  } else {
    order.launch->step ? DescribeStep(host, order, spec) : DescribeBatch(host, order, spec);
    AddUserProcessRules(host, order, spec);
  }
  if (spec.nodes(0).job_cpus().empty()) spec.mutable_cgroups()->clear_cpuset();
  return spec;
}

std::string StepFolderName(StepId step_id) {
  return absl::StrCat(step_id.job.value(), ".", step_id.attempt,
                      step_id.kind == StepKind::kBatch ? "" : absl::StrCat(".", StepCode(step_id)));
}

std::string StepCgroupName(StepId step_id) {
  if (step_id.kind == StepKind::kExtern) return "extern";
  return step_id.kind == StepKind::kBatch ? "batch" : absl::StrCat("step", StepCode(step_id));
}

StepFolder FolderOf(const Host& host, StepId step_id) {
  return StepFolder(host.spool + "/" + StepFolderName(step_id));
}

std::string ResumeLeasePath(const Host& host, StepId step_id) {
  return absl::StrCat(host.ResumeLeasesPath(), "/", StepFolderName(step_id));
}

std::string LoginRecordPath(const std::string& spool, StepId step_id) {
  return absl::StrCat(spool, kLoginsFolder, "/", StepFolderName(step_id));
}

std::optional<StepId> ParseStepFolderName(Text name) {
  const std::vector<Text> parts = absl::StrSplit(name, absl::MaxSplits('.', 2));
  std::array<uint32_t, 3> numbers{};
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts.size() < 2 || !absl::SimpleAtoi(parts[i], &numbers.at(i))) return std::nullopt;
  }
  return StepIdFromCode(JobId(numbers[0]), numbers[1], numbers[2]);
}

std::vector<std::pair<Cgroup, Cgroup>> FindCgroups(const Host& host, StepId step_id, Text node) {
  const spool::CgroupRoots& roots = host.cgroups;
  std::vector<std::pair<Cgroup, Cgroup>> groups;
  const std::vector<std::string> hierarchies = Hierarchies(roots);
  if (hierarchies.empty()) return groups;
  if (const auto reused = FolderOf(host, step_id).ReadReusedCgroups()) {
    const Cgroup job(roots, reused->job_cgroup());
    return {{job.Child(StepCgroupName(step_id)), job}};
  }
  for (const std::string& name :
       ListDirectory(hierarchies.front()).value_or(std::vector<std::string>())) {
    if (node.empty() ? name.starts_with(JobCgroupName(step_id, ""))
                     : name == JobCgroupName(step_id, node))
      groups.emplace_back(Cgroup(roots, name + "/" + StepCgroupName(step_id)), Cgroup(roots, name));
  }
  return groups;
}

}  // namespace weft
