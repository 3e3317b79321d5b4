#include "cli/slurm/srun/step_defaults.h"

#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/options/option_limits.h"
#include "node/job_environment.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

// The daemons that Open MPI 4 and 5, MPICH, and Intel MPI (before and since 2019) start with srun.
constexpr auto kLauncherDaemons =
    std::to_array<Text>({"orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "pmi_proxy"});

constexpr Text kMemoryOptions = "mem mem-per-cpu mem-per-gpu";
constexpr Text kGpuOptions = "gres gpus gpus-per-node gpus-per-task ntasks-per-gpu";

struct CountVariable {
  const char* name;
  Text option;
  Text rivals;  // Options that override the variable in a step of an existing job.
};

// If two variables set one option, the later one in this table wins.
constexpr auto kCountVariables = std::to_array<CountVariable>({
    {"SLURM_NNODES", "nodes", ""},
    {"SLURM_JOB_NUM_NODES", "nodes", ""},
    {"SLURM_NPROCS", "ntasks", "ntasks-per-gpu"},
    {"SLURM_NTASKS", "ntasks", "ntasks-per-gpu"},
    {"SLURM_NTASKS_PER_NODE", "ntasks-per-node", "ntasks ntasks-per-gpu"},
    {"SLURM_NTASKS_PER_SOCKET", "ntasks-per-socket", ""},
    {"SLURM_NTASKS_PER_CORE", "ntasks-per-core", ""},
    {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu", "gpus-per-task"},
    {"SLURM_CPUS_PER_TASK", "cpus-per-task", "cpus-per-gpu tres-per-task"},
    {"SRUN_CPUS_PER_TASK", "cpus-per-task", "cpus-per-gpu tres-per-task"},
    {"SLURM_CPUS_PER_GPU", "cpus-per-gpu", "cpus-per-task"},
    {"SLURM_THREADS_PER_CORE", "threads-per-core", ""},
    {"SLURM_TRES_PER_TASK", "tres-per-task",
     "cpus-per-task cpus-per-gpu gres gpus gpus-per-node gpus-per-task ntasks-per-gpu"},
    {"SLURM_MEM_PER_NODE", "mem", kMemoryOptions},
    {"SLURM_MEM_PER_CPU", "mem-per-cpu", kMemoryOptions},
    {"SLURM_MEM_PER_GPU", "mem-per-gpu", kMemoryOptions},
    {"SLURM_GPUS", "gpus", kGpuOptions},
    {"SLURM_GPUS_PER_NODE", "gpus-per-node", kGpuOptions},
    {"SLURM_GPUS_PER_SOCKET", "gpus-per-socket", kGpuOptions},
    {"SLURM_GPUS_PER_TASK", "gpus-per-task", "gres gpus gpus-per-node ntasks-per-gpu"},
});

bool AnyWritten(const JobOptions& job, Text names) {
  for (const Text name : absl::StrSplit(names, ' ', absl::SkipEmpty())) {
    if (job.written.contains(name)) return true;
  }
  return false;
}

absl::Status ApplyVariablesIf(JobOptions& job,
                              absl::FunctionRef<bool(const CountVariable&)> is_request) {
  Options table;
  AddJobOptions(table, job);
  job.source.clear();
  for (const CountVariable& variable : kCountVariables) {
    const bool written =
        job.written.contains(variable.option) ||
        (variable.option == "threads-per-core" && AnyWritten(job, "hint extra-node-info"));
    if (!written && is_request(variable))
      WEFT_RETURN_IF_ERROR(ApplyVariable(OptionNamed(table, variable.option), variable.name));
  }
  return absl::OkStatus();
}

// The job that the variables in srun's environment describe, if any.
std::optional<std::string> EnclosingJob() {
  const std::optional<std::string> id = GetVariable("SLURM_JOB_ID");
  return id ? id : GetVariable("SLURM_JOBID");
}

// Whether a variable is a request for the step, rather than a description of the job. `given` has
// the values that the job set, and is empty if srun runs outside any job.
bool IsRequestInJob(const CountVariable& variable, const Variables& given,
                    const StepOptions& options) {
  const std::optional<std::string> value = GetVariable(variable.name);
  const JobOptions& job = options.job;
  if (!value || AnyWritten(job, variable.rivals)) return false;
  if (variable.option == "ntasks") {
    // A host file may list more hosts than the job has tasks, so the job's count still applies.
    if (options.follows_host_file) return true;
    // The count of an enclosing step is only a default for an srun that gives no count at all.
    if (value == GetVariable("SLURM_STEP_NUM_TASKS") && AnyWritten(job, "nodes ntasks-per-node"))
      return false;
    if (job.written.contains("nodes") && job.written.contains("ntasks-per-node")) return false;
  }
  // An enclosing step sets SLURM_NNODES to its own count, and leaves SLURM_JOB_NUM_NODES alone.
  if (Text(variable.name) == "SLURM_NNODES" && value == GetVariable("SLURM_STEP_NUM_NODES"))
    return false;
  const auto original = given.find(variable.name);
  return original == given.end() || original->second != *value;
}

// A script that unsets one of the job's variables takes that option away from its steps.
void ApplyUnsetVariables(const Variables& given, StepOptions& options) {
  ResourceRequest& request = options.job.submission.request;
  std::string& gpu_binding = options.job.submission.spec.gpu_binding;
  const auto unset = [&given](const char* name) {
    return given.contains(name) && !GetVariable(name);
  };
  if (unset("SLURM_JOB_NODELIST")) return;  // The environment has only the job's id.
  if (unset("SLURM_NTASKS") && unset("SLURM_NPROCS") && !GetVariable("SLURM_NTASKS_PER_NODE") &&
      !GetVariable("SLURM_NTASKS_PER_GPU") && request.tasks == 0 && request.tasks_per_node == 0 &&
      request.tasks_per_gpu == 0 && request.cpus_per_task == 0)
    request.tasks_per_node = 1;
  if ((unset("SLURM_GPUS_PER_TASK") || unset("SLURM_NTASKS_PER_GPU")) && gpu_binding.empty() &&
      request.gpus_per_task.empty() && request.tasks_per_gpu == 0)
    gpu_binding = "none";
}

// If --extra-node-info gives sockets, cores and threads, and no option counts tasks, the tasks fill
// all those threads on each node.
void CountTasksByThreads(const JobOptions& job, ResourceRequest& request) {
  const uint64_t threads = uint64_t{std::min<uint32_t>(request.sockets_per_node, UINT16_MAX)} *
                           std::min<uint32_t>(request.cores_per_socket, UINT16_MAX) *
                           std::min<uint32_t>(request.threads_per_core, UINT16_MAX);
  if (job.written.contains("extra-node-info") && request.tasks == 0 &&
      request.tasks_per_node == 0 && request.tasks_per_gpu == 0) {
    request.tasks_per_node = static_cast<uint32_t>(
        std::min<uint64_t>(threads / std::max(request.cpus_per_task, 1U), UINT32_MAX));
  }
}

// The step's own counts, or else those of its job, imply how tasks are bound.
void ChooseBindings(const ResourceRequest& of_job, StepOptions& options) {
  const ResourceRequest& own = options.job.submission.request;
  JobSpec& spec = options.job.submission.spec;
  v1::CpuBinding& binding = options.binding;
  const auto count = [&](uint32_t ResourceRequest::* member) {
    return own.*member > 0 ? own.*member : of_job.*member;
  };
  const uint32_t tasks_per_gpu = count(&ResourceRequest::tasks_per_gpu);
  if (spec.gpu_binding.empty() && own.gpus_per_task.empty() && tasks_per_gpu > 0)
    spec.gpu_binding = absl::StrCat("single:", std::min<uint32_t>(tasks_per_gpu, UINT16_MAX));
  if (binding.kind() == v1::CpuBinding::AUTO && count(&ResourceRequest::tasks_per_core) > 0)
    binding.set_kind(v1::CpuBinding::CORES);
  if (binding.kind() == v1::CpuBinding::AUTO && count(&ResourceRequest::tasks_per_socket) > 0)
    binding.set_kind(v1::CpuBinding::SOCKETS);
  if (binding.kind() != v1::CpuBinding::NONE && binding.kind() != v1::CpuBinding::LISTED)
    binding.set_threads_per_core(count(&ResourceRequest::threads_per_core));
  ChooseCpuOrder(options);
}

// For tasks that start others: keeps the options that say where they run, and drops all that would
// confine or bind them.
void WidenToJob(StepOptions& options) {
  const ResourceRequest& asked = options.job.submission.request;
  StepRequest& step = options.step;
  step.external_launcher = true;
  step.overlap = true;
  step.exact = false;
  step.resources = {.time_limit = asked.time_limit,
                    .min_nodes = asked.min_nodes,
                    .max_nodes = asked.max_nodes,
                    .tasks = asked.tasks,
                    .tasks_per_node = asked.tasks_per_node,
                    .cpus_per_task = asked.cpus_per_task,
                    .required_nodes = asked.required_nodes,
                    .excluded_nodes = asked.excluded_nodes,
                    .overcommit = true};
  if (step.interactive) {
    step.resources = {.min_nodes = 1, .max_nodes = 1, .tasks = 1};
    options.mpi = options.mpi.value_or("none");  // A shell is no MPI rank.
  }
  if (step.is_helper) options.mpi = "none";
  options.binding.Clear();
  options.binding.set_kind(v1::CpuBinding::NONE);
  options.job.submission.spec.gpu_binding = "none";
  options.job.submission.spec.memory_binding.clear();
}

// Makes --nodelist name nodes to include among as many as the job has.
void KeepNodeCount(const Job& job, StepOptions& options) {
  ResourceRequest& request = options.job.submission.request;
  if (request.required_nodes.empty() || request.min_nodes > 0 || !request.excluded_nodes.empty() ||
      options.step.distribution == Distribution::kArbitrary || options.step.first_node > 0 ||
      !GetVariable("SLURM_JOB_NUM_NODES"))
    return;
  const auto nodes = static_cast<uint32_t>(job.attempt->RemainingAllocation()->nodes.size());
  request.min_nodes = request.max_nodes =
      request.tasks > 0 ? std::min(nodes, request.tasks) : nodes;
}

// The tasks see the counts that srun was given, in place of the job's.
void ExportCounts(JobOptions& job) {
  const ResourceRequest& request = job.submission.request;
  for (const auto& [name, count] : {std::pair("SLURM_NTASKS_PER_NODE", request.tasks_per_node),
                                    std::pair("SLURM_NTASKS_PER_SOCKET", request.tasks_per_socket),
                                    std::pair("SLURM_NTASKS_PER_CORE", request.tasks_per_core),
                                    std::pair("SLURM_NTASKS_PER_GPU", request.tasks_per_gpu),
                                    std::pair("SLURM_CPUS_PER_TASK", request.cpus_per_task)}) {
    if (count > 0) job.added_variables.push_back(absl::StrCat(name, "=", count));
  }
}

void WarnOfJobOptions(const Job& job, const StepOptions& options) {
  Words warnings = options.job.submission.spec.warnings;
  Words idle;
  for (const Text name : kJobOnlyOptions) {
    if (options.job.written.contains(name)) idle.push_back(absl::StrCat("--", name));
  }
  if (!idle.empty()) {
    warnings.push_back(absl::StrCat(absl::StrJoin(idle, ", "), idle.size() > 1 ? " have" : " has",
                                    " no effect on a step of an existing job"));
  }
  // Slurm honours --gres-flags in a step, so this warning is printed even without a terminal.
  if (options.step.exact && !options.quiet &&
      options.job.submission.request.gres_binding == GresBinding::kEnforce)
    Say(
        absl::StrCat("warning: --gres-flags has no effect on a step of an existing job: the step "
                     "takes any of the CPUs of job ",
                     job.id.value()));
  WarnOnTerminal(warnings);
}

}  // namespace

void ChooseCpuOrder(StepOptions& options) {
  v1::CpuBinding& binding = options.binding;
  // In block order, the first tasks would all be bound to the first socket.
  const bool wide =
      binding.kind() == v1::CpuBinding::SOCKETS || binding.kind() == v1::CpuBinding::DOMAINS;
  binding.set_over_sockets(static_cast<v1::CpuBinding::Order>(
      options.distribution.over_sockets.value_or(wide ? CpuOrder::kCyclic : CpuOrder::kBlock)));
  binding.set_over_cores(static_cast<v1::CpuBinding::Order>(
      options.distribution.over_cores.value_or(CpuOrder::kBlock)));
}

bool StartsTasksItself(const StepOptions& options) {
  return options.step.external_launcher || options.step.interactive || options.step.is_helper ||
         std::ranges::count(kLauncherDaemons, Text(BaseName(options.command.front()))) > 0;
}

absl::Status ApplyCountVariables(StepOptions& options) {
  WEFT_RETURN_IF_ERROR(ApplyVariablesIf(options.job, [](const CountVariable&) { return true; }));
  CountTasksByThreads(options.job, options.job.submission.request);
  return absl::OkStatus();
}

void ShapeStepOfOwnJob(StepOptions& options) {
  const ResourceRequest& request = options.job.submission.request;
  options.job.drops_job_options = true;
  options.step.resources.cpus_per_task = request.cpus_per_task;
  ChooseBindings(request, options);
  if (options.step.external_launcher) WidenToJob(options);
}

absl::Status ShapeStepInJob(const Job& job, const Job& leader, const ClusterHeader& cluster,
                            StepOptions& options) {
  ResourceRequest& request = options.job.submission.request;
  JobSpec& spec = options.job.submission.spec;
  const std::optional<std::string> enclosing = EnclosingJob();
  // In a heterogeneous job, the variables describe only the leader.
  const bool inside = job.id == leader.id && enclosing == absl::StrCat(job.id.value());
  Variables given;
  Variables given_at_start;
  if (inside && job.attempt && job.attempt->allocation) SetJobVariables(job, cluster, given);
  if (!given.empty() && !job.attempt->departures.empty()) {
    Job whole = job;
    EditAttempt(whole, [](Attempt& attempt) {
      attempt.allocation = attempt.FirstAllocation();
      attempt.departures.clear();
    });
    SetJobVariables(whole, cluster, given_at_start);
  }
  // The variables of another job say nothing about this one.
  options.job.drops_job_options = enclosing && !inside;
  WEFT_RETURN_IF_ERROR(ApplyVariablesIf(options.job, [&](const CountVariable& variable) {
    if (options.job.drops_job_options) return absl::StartsWith(variable.name, "SRUN_");
    if (cluster.interface().steps_take_cpus_per_task && variable.option == "cpus-per-task")
      return !AnyWritten(options.job, variable.rivals);
    return IsRequestInJob(variable, given, options) &&
           IsRequestInJob(variable, given_at_start, options);
  }));
  WEFT_RETURN_IF_ERROR(ChooseMemory(options.job));
  if (request.cpus_per_task > 0 && request.cpus_per_gpu > 0)
    WEFT_RETURN_IF_ERROR(SettleContradictions(options.job));
  if (job.id != leader.id && cluster.interface().steps_take_cpus_per_task &&
      request.cpus_per_gpu == 0 && request.cpus_per_task == 0)
    request.cpus_per_task = job.request->cpus_per_task;
  if (!inside && spec.gpu_binding.empty()) spec.gpu_binding = job.spec->gpu_binding;
  if (!inside && spec.memory_binding.empty()) spec.memory_binding = job.spec->memory_binding;

  if (StartsTasksItself(options)) {
    WidenToJob(options);
  } else {
    ExportCounts(options.job);
    CountTasksByThreads(options.job, request);
    if (!given.empty() && cluster.interface().node_list_keeps_count) KeepNodeCount(job, options);
    ApplyUnsetVariables(given, options);
    ChooseBindings(*job.request, options);
    options.step.resources = request;
    options.step.exact |=
        request.exclusive || request.cpus_per_task > 0 || request.threads_per_core > 0;
  }
  WarnOfJobOptions(job, options);
  return absl::OkStatus();
}

}  // namespace weft
