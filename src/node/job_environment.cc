#include "node/job_environment.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace weft {
namespace {

// The SLURM_ variables that are set from a job or step, in three lists. The others, such as
// SLURM_CONF or a script's SLURM_NODEFILE, are the user's own settings.
// These repeat the job's options, and a step keeps the values that its srun has sent.
constexpr auto kOptionNames = std::to_array<Text>(
    {"CONTAINER", "CONTAINER_ID", "CPUS_PER_GPU", "CPUS_PER_TASK", "GPUS", "GPUS_PER_NODE",
     "GPUS_PER_SOCKET", "GPUS_PER_TASK", "JOB_NAME", "MEM_PER_CPU", "MEM_PER_GPU", "MEM_PER_NODE",
     "NTASKS_PER_CORE", "NTASKS_PER_GPU", "NTASKS_PER_NODE", "NTASKS_PER_SOCKET", "OVERCOMMIT",
     "THREADS_PER_CORE", "TRES_PER_TASK"});
// These are replaced in a step, unless it has --preserve-env.
constexpr auto kCountNames = std::to_array<Text>({"JOB_NUM_NODES", "NNODES", "NPROCS", "NTASKS"});
constexpr auto kOtherNames = std::to_array<Text>({"ARRAY_JOB_ID",
                                                  "ARRAY_TASK_COUNT",
                                                  "ARRAY_TASK_ID",
                                                  "ARRAY_TASK_MAX",
                                                  "ARRAY_TASK_MIN",
                                                  "ARRAY_TASK_STEP",
                                                  "CLUSTER_NAME",
                                                  "CPUS_ON_NODE",
                                                  "CPU_BIND_LIST",
                                                  "CPU_BIND_TYPE",
                                                  "CPU_BIND_VERBOSE",
                                                  "GPUS_ON_NODE",
                                                  "GTIDS",
                                                  "JOBID",
                                                  "JOB_ACCOUNT",
                                                  "JOB_CONSTRAINTS",
                                                  "JOB_CPUS_PER_NODE",
                                                  "JOB_DEPENDENCY",
                                                  "JOB_END_TIME",
                                                  "JOB_GID",
                                                  "JOB_GROUP",
                                                  "JOB_GPUS",
                                                  "JOB_ID",
                                                  "JOB_LICENSES",
                                                  "JOB_NODELIST",
                                                  "JOB_PARTITION",
                                                  "JOB_QOS",
                                                  "JOB_RESERVATION",
                                                  "JOB_START_TIME",
                                                  "JOB_UID",
                                                  "JOB_USER",

                                                  "LOCALID",
                                                  "NODEID",
                                                  "NODELIST",
                                                  "NODE_ALIASES",
                                                  "PRIO_PROCESS",
                                                  "PROCID",
                                                  "RESTART_COUNT",
                                                  "SHARDS_ON_NODE",
                                                  "STEPID",
                                                  "STEP_GPUS",
                                                  "STEP_ID",
                                                  "STEP_NODELIST",
                                                  "STEP_NUM_NODES",
                                                  "STEP_NUM_TASKS",
                                                  "STEP_TASKS_PER_NODE",
                                                  "SUBMIT_DIR",
                                                  "SUBMIT_HOST",
                                                  "TASKS_PER_NODE",
                                                  "TASK_PID",
                                                  "TOPOLOGY_ADDR",
                                                  "TOPOLOGY_ADDR_PATTERN",
                                                  "X11"});

constexpr auto kGpuVariableNames = std::to_array<std::pair<GpuVariables, const char*>>({
    {kNvidiaVariable, "CUDA_VISIBLE_DEVICES"},
    {kAmdVariable, "ROCR_VISIBLE_DEVICES"},
    {kIntelVariable, "ZE_AFFINITY_MASK"},
    {kOpenClVariable, "GPU_DEVICE_ORDINAL"},
});

// The variables whose values Open MPI 4 and 5, MPICH and Intel MPI add to their srun commands.
constexpr auto kLauncherArgumentNames = std::to_array<const char*>(
    {"OMPI_MCA_plm_slurm_args", "PRTE_MCA_plm_slurm_args", "HYDRA_LAUNCHER_EXTRA_ARGS",
     "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"});

bool IsAmong(Text name, std::span<const Text> names) {
  return absl::ConsumePrefix(&name, "SLURM_") && std::ranges::find(names, name) != names.end();
}

// srun sets these itself, for its own step.
constexpr auto kSrunNames =
    std::to_array<Text>({"LAUNCH_NODE_IPADDR", "SRUN_COMM_HOST", "MEM_BIND_LIST", "MEM_BIND_PREFER",
                         "MEM_BIND_TYPE", "MEM_BIND_VERBOSE"});
// A component was once called a pack group, and Slurm still sets the variables of both names.
constexpr auto kComponentSuffixes = std::to_array<Text>({"_HET_GROUP_", "_PACK_GROUP_"});
constexpr auto kComponentCountNames = std::to_array<Text>({"HET_SIZE", "PACK_SIZE"});
// What Slurm takes as the length of a job without a time limit.
constexpr std::chrono::days kNominalLength(365);

bool DescribesJob(Text name) {
  if (std::ranges::any_of(kComponentSuffixes,
                          [name](Text suffix) { return absl::StrContains(name, suffix); }))
    return absl::StartsWith(name, "SLURM_");
  return IsAmong(name, kOptionNames) || IsAmong(name, kCountNames) || IsAmong(name, kOtherNames) ||
         IsAmong(name, kSrunNames) || IsAmong(name, kComponentCountNames);
}

Variables SplitVariables(const std::vector<std::string>& words) {
  Variables variables;
  for (const std::string& word : words) {
    if (const size_t equals = word.find('='); equals != std::string::npos && equals > 0)
      variables[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return variables;
}

class Setter {
 public:
  explicit Setter(Variables& variables) : variables_(variables) {}

  // These put SLURM_ before the name.
  void Set(Text name, const absl::AlphaNum& value) {
    variables_[absl::StrCat("SLURM_", name)] = std::string(value.Piece());
  }
  template <typename T>
  void SetIfGiven(Text name, const T& value) {
    if (value != T()) Set(name, value);
  }

 private:
  Variables& variables_;
};

void SetAllocationVariables(const AllocationSummary& allocation, Setter& out) {
  for (const Text name : {"JOB_NODELIST", "NODELIST"}) out.Set(name, allocation.node_list);
  for (const Text name : {"JOB_NUM_NODES", "NNODES"}) out.Set(name, allocation.nodes);
  for (const Text name : {"NTASKS", "NPROCS"}) out.SetIfGiven(name, allocation.tasks);
  out.Set("JOB_CPUS_PER_NODE", allocation.cpus_per_node);
  out.Set("TASKS_PER_NODE", allocation.tasks_per_node);
  out.Set("JOB_PARTITION", allocation.partition);
}

void SetOptions(const LaunchedJob& job, Setter& out) {
  const ResourceRequest& request = *job.request;
  out.SetIfGiven("CPUS_PER_TASK", request.cpus_per_task);
  out.SetIfGiven("CPUS_PER_GPU", request.cpus_per_gpu);
  out.SetIfGiven("NTASKS_PER_NODE", request.tasks_per_node);
  out.SetIfGiven("NTASKS_PER_SOCKET", request.tasks_per_socket);
  out.SetIfGiven("NTASKS_PER_CORE", request.tasks_per_core);
  out.SetIfGiven("NTASKS_PER_GPU", request.tasks_per_gpu);
  out.SetIfGiven("THREADS_PER_CORE", request.threads_per_core);
  out.SetIfGiven("OVERCOMMIT", request.overcommit ? 1 : 0);
  out.SetIfGiven("GPUS", request.gpus);
  out.SetIfGiven("GPUS_PER_NODE", request.gpus_per_node);
  out.SetIfGiven("GPUS_PER_SOCKET", request.gpus_per_socket);
  out.SetIfGiven("GPUS_PER_TASK", request.gpus_per_task);
  if (const Interface& interface = InterfaceOf(job.compatibility);
      interface.counts_cpus_as_tres_per_task)
    out.SetIfGiven("TRES_PER_TASK", FormatTresPerTask(request, interface));
  out.SetIfGiven("JOB_LICENSES", request.licenses);
  out.SetIfGiven("JOB_CONSTRAINTS", request.constraint);
  const MemoryRequest& memory = job.memory;
  if (memory.basis == MemoryBasis::kPerNode && memory.size > Mib())
    out.Set("MEM_PER_NODE", memory.size.value());
  if (memory.basis == MemoryBasis::kPerCpu) out.Set("MEM_PER_CPU", memory.size.value());
  if (memory.basis == MemoryBasis::kPerGpu) out.Set("MEM_PER_GPU", memory.size.value());
}

void SetNodeVariables(const NodeAllocation& held, uint32_t cpus, const IndexSet& gpus,
                      Variables& variables) {
  Setter out(variables);
  out.Set("CPUS_ON_NODE", cpus);
  out.Set("PRIO_PROCESS", 0);
  out.Set("TOPOLOGY_ADDR", held.node);
  out.Set("TOPOLOGY_ADDR_PATTERN", "node");
  out.SetIfGiven("JOB_GPUS", held.Gpus().ToList());
  out.SetIfGiven("GPUS_ON_NODE", gpus.size());
  variables["SLURMD_NODENAME"] = held.node;
  for (const GresAllocation& gres : held.gres)
    out.SetIfGiven("SHARDS_ON_NODE", gres.name == kShard ? gres.count : 0);
}

}  // namespace

Variables InheritVariables(const std::vector<std::string>& words) {
  Variables variables = SplitVariables(words);
  std::erase_if(variables, [](const auto& variable) { return DescribesJob(variable.first); });
  return variables;
}

bool IsOptionVariable(Text name) { return IsAmong(name, kOptionNames); }

Variables MergeStepVariables(const std::vector<std::string>& sent, const Variables& described,
                             bool preserve_counts) {
  Variables variables = SplitVariables(sent);
  const auto sent_id = variables.find("SLURM_JOB_ID");
  const auto own_id = described.find("SLURM_JOB_ID");
  const bool same_job =
      sent_id != variables.end() && own_id != described.end() && sent_id->second == own_id->second;
  std::erase_if(variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    if (IsAmong(name, kCountNames)) return !preserve_counts || !same_job;
    return name == "SLURM_JOB_NAME" ? !same_job : IsAmong(name, kOtherNames);
  });
  for (const auto& [name, value] : described) {
    // The controller may have given the step fewer CPUs for each task than the job has.
    if ((name == "SLURM_CPUS_PER_TASK" && !preserve_counts) ||
        (!IsOptionVariable(name) && !IsAmong(name, kCountNames))) {
      variables[name] = value;
    } else if (!same_job || !IsOptionVariable(name)) {
      variables.try_emplace(name, value);
    }
  }
  return variables;
}

std::vector<std::string> JoinVariables(const Variables& variables) {
  std::vector<std::string> words;
  words.reserve(variables.size());
  for (const auto& [name, value] : variables) words.push_back(absl::StrCat(name, "=", value));
  return words;
}

void SetJobVariables(const Job& job, const ClusterHeader& cluster, Variables& variables) {
  SetJobVariables(DescribeLaunchedJob(job, cluster.compatibility), SummarizeAllocation(job),
                  cluster.name, variables);
}

void SetJobVariables(const LaunchedJob& job, const AllocationSummary& allocation, Text cluster,
                     Variables& variables) {
  Setter out(variables);
  const JobSpec& spec = *job.spec;
  for (const Text name : {"JOB_ID", "JOBID"})
    out.Set(name, (spec.het.size > 0 ? spec.het.leader : job.id).value());
  out.Set("CLUSTER_NAME", cluster);
  out.Set("JOB_NAME", spec.name);
  out.Set("JOB_USER", spec.owner.user);
  out.Set("JOB_UID", spec.owner.uid.value());
  out.Set("JOB_GID", spec.owner.gid.value());
  out.Set("JOB_GROUP", spec.owner.group);
  out.Set("JOB_QOS", spec.Qos());
  out.Set("JOB_START_TIME", UnixSeconds(job.start_time));
  out.Set("JOB_END_TIME",
          UnixSeconds(job.start_time +
                      (job.time_limit < kUnlimited ? job.time_limit : kNominalLength)));
  out.Set("SUBMIT_DIR", spec.submit_dir);
  out.Set("SUBMIT_HOST", spec.submit_host);
  out.SetIfGiven("JOB_ACCOUNT", spec.account);
  out.SetIfGiven("GPU_BIND", spec.gpu_binding);
  out.SetIfGiven("MEM_BIND", spec.memory_binding);
  out.SetIfGiven("JOB_RESERVATION", job.request->reservation);
  out.SetIfGiven("RESTART_COUNT", job.attempt);
  if (job.array_id != kNoJob) {
    out.Set("ARRAY_JOB_ID", job.array_id.value());
    out.Set("ARRAY_TASK_ID", job.array_task);
    out.Set("ARRAY_TASK_COUNT", spec.array.count);
    out.Set("ARRAY_TASK_MIN", spec.array.min);
    out.Set("ARRAY_TASK_MAX", spec.array.max);
    out.Set("ARRAY_TASK_STEP", spec.array.step);
  }
  SetAllocationVariables(allocation, out);
  SetOptions(job, out);
  if (spec.container) SetContainerVariables(*spec.container, variables);
  if (!InterfaceOf(job.compatibility).steps_take_cpus_per_task) return;
  for (const char* name : kLauncherArgumentNames)
    variables.try_emplace(name, "--external-launcher");
}

void SetContainerVariables(const Container& container, Variables& variables) {
  Setter out(variables);
  out.SetIfGiven("CONTAINER", container.bundle);
  out.SetIfGiven("CONTAINER_ID", container.name);
}

void SetComponentVariables(const LaunchedComponent& component, Variables& variables) {
  const LaunchedJob& job = component.job;
  Variables own;
  Setter out(own);
  SetAllocationVariables(component.allocation, out);
  SetOptions(job, out);
  for (const Text name : {"JOB_ID", "JOBID"}) out.Set(name, job.id.value());
  out.Set("JOB_NAME", job.spec->name);
  out.Set("JOB_QOS", job.spec->Qos());
  out.SetIfGiven("JOB_ACCOUNT", job.spec->account);
  out.SetIfGiven("JOB_RESERVATION", job.request->reservation);
  for (const auto& [name, value] : own) {
    for (const Text suffix : kComponentSuffixes)
      variables[absl::StrCat(name, suffix, job.spec->het.offset)] = value;
  }
  for (const Text name : kComponentCountNames) Setter(variables).Set(name, job.spec->het.size);
}

void SetComponentVariables(const Job& component, const ClusterHeader& cluster,
                           Variables& variables) {
  if (component.IsHet())
    SetComponentVariables(
        {DescribeLaunchedJob(component, cluster.compatibility), SummarizeAllocation(component)},
        variables);
}

void SetVisibleGpus(std::vector<VisibleGpu> gpus, Variables& variables) {
  std::ranges::sort(gpus, {}, &VisibleGpu::ordinal);
  const bool site_sets_them = !gpus.empty() && std::ranges::all_of(gpus, [](const VisibleGpu& gpu) {
    return gpu.variables == kNoGpuVariable;
  });
  for (const auto& [flag, name] : kGpuVariableNames) {
    std::vector<std::string> list;
    for (const VisibleGpu& gpu : gpus) {
      if (gpu.variables == 0 || (gpu.variables & flag) != 0)
        list.push_back(flag == kNvidiaVariable ? gpu.name : absl::StrCat(gpu.ordinal));
    }
    // An empty ZE_AFFINITY_MASK hides no GPU, so it is left out.
    if (!list.empty() || (gpus.empty() && flag != kIntelVariable)) {
      variables[name] = absl::StrJoin(list, ",");
    } else if (!site_sets_them || variables[name].empty()) {
      variables.erase(name);
    }
    // CUDA would otherwise count the fastest GPU first.
    if (flag == kNvidiaVariable && !list.empty()) variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  }
}

void RemoveGpuVariables(Variables& variables) {
  for (const auto& [flag, name] : kGpuVariableNames) variables.erase(name);
}

void SetBatchVariables(const NodeAllocation& held, Variables& variables) {
  Setter out(variables);
  for (const Text name : {"PROCID", "LOCALID", "NODEID", "GTIDS"}) out.Set(name, 0);
  SetNodeVariables(held, held.usable_cpus, held.Gpus(), variables);
  variables["HOSTNAME"] = held.node;
  variables["ENVIRONMENT"] = "BATCH";
}

void SetStepVariables(const StepSummary& step, Variables& variables) {
  Setter out(variables);
  // Slurm's number for the interactive step.
  for (const Text name : {"STEP_ID", "STEPID"})
    out.Set(name, step.label == kInteractiveStep ? "4294967290"
                                                 : step.label.substr(0, step.label.find('+')));
  out.Set("STEP_NODELIST", step.node_list);
  out.Set("STEP_NUM_NODES", step.nodes);
  out.Set("STEP_NUM_TASKS", step.tasks);
  out.SetIfGiven("RESTART_COUNT", step.restart_count);
  out.Set("STEP_TASKS_PER_NODE", step.tasks_per_node);
}

void SetStepCounts(const StepSummary& step, Variables& variables) {
  Setter out(variables);
  for (const Text name : {"NTASKS", "NPROCS"}) out.Set(name, step.tasks);
  out.Set("NNODES", step.nodes);
  out.Set("TASKS_PER_NODE", step.tasks_per_node);
  if (step.cpus_per_task > 1 || variables.contains("SLURM_CPUS_PER_TASK"))
    out.Set("CPUS_PER_TASK", step.cpus_per_task);
}

void SetStepNodeVariables(const StepSummary& step, const LaunchNode& node, Variables& variables) {
  Setter out(variables);
  const StepPart& part = node.part;
  out.Set("NODEID", part.node_id);
  out.Set("GTIDS", part.ranks.ToList());
  out.SetIfGiven("STEP_GPUS", part.gpus.ToList());
  SetNodeVariables(node.held, part.cpus.size() * step.cpus_per_task / step.ids_per_task, part.gpus,
                   variables);
  for (const ResourceCount& gres : part.gres)
    out.SetIfGiven("SHARDS_ON_NODE", gres.name == kShard ? gres.count : 0);
}

std::vector<ResourceLimit> PropagatedLimits(const Launch& launch, const Environment& environment) {
  const auto names = [](const std::vector<std::string>& list, const std::string& name) {
    return std::ranges::any_of(
        list, [&name](const std::string& item) { return item == name || item == "ALL"; });
  };
  std::vector<ResourceLimit> limits = environment.limits;
  std::erase_if(limits, [&](const ResourceLimit& limit) {
    if (!environment.propagated_limits.empty())
      return !names(environment.propagated_limits, limit.name);
    return !names(launch.propagated_limits, limit.name) ||
           names(launch.withheld_limits, limit.name);
  });
  return limits;
}

}  // namespace weft
