#include "policy/demand.h"

#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr Text kBadGres = "Invalid generic resource (gres) specification: ";
constexpr Text kBadNodeCount = "Node count specification invalid: ";

uint32_t CountOf(int64_t amount, int64_t each) {
  return static_cast<uint32_t>(std::min<int64_t>(DivideUp(amount, each), kLargestCount));
}

uint32_t Times(int64_t a, int64_t b) { return CountOf(a * b, 1); }

// The request's counts, including those that other options imply. Zero means "not given".
struct Counts {
  uint32_t min_nodes;
  uint32_t max_nodes;
  uint32_t tasks;
  uint32_t tasks_per_node;
};

// Leaves the demand with GPUs per node, per task group or per job, but only one of the three.
absl::Status ResolveGpus(const ResourceRequest& request, const ParsedRequest& parsed,
                         Counts& counts, Demand& demand) {
  for (const ResourceCount& gres : parsed.gres_per_node) {
    if (gres.name == kGpu) demand.gpus_per_node += gres.count;
  }
  const int64_t per_node = demand.gpus_per_node;
  const int64_t per_job = parsed.gpus_per_job.count;
  const int64_t per_task = parsed.gpus_per_task.count;
  if (per_task > 0 && request.tasks_per_gpu > 0) {
    return Invalid(kBadGres, "--gpus-per-task and --ntasks-per-gpu are mutually exclusive");
  }
  if (per_node > 0) {
    const uint32_t nodes = CountOf(per_job, per_node);
    if (per_job > 0 && (per_job % per_node != 0 || nodes < counts.min_nodes ||
                        (counts.max_nodes > 0 && nodes > counts.max_nodes))) {
      return Invalid(kBadGres, per_job, " GPUs in total, at ", per_node,
                     " per node, do not match the number of nodes");
    }
    if (per_job > 0) counts.min_nodes = counts.max_nodes = nodes;
    if (per_task > per_node)
      return Invalid(kBadGres, "the job asks for ", per_task, " GPUs per task, but only ", per_node,
                     " per node");
    if (counts.tasks_per_node > 0) return absl::OkStatus();
    counts.tasks_per_node = per_task > 0 ? static_cast<uint32_t>(per_node / per_task)
                                         : Times(per_node, request.tasks_per_gpu);
  } else if (per_task > 0) {
    demand.gpus_per_task_group = per_task;
    if (counts.tasks == 0) counts.tasks = CountOf(per_job, per_task);
  } else if (request.tasks_per_gpu > 0) {
    demand.gpus_per_task_group = 1;
    demand.tasks_per_task_group = request.tasks_per_gpu;
    if (counts.tasks == 0) counts.tasks = Times(per_job, request.tasks_per_gpu);
  } else {
    demand.gpus_per_job = per_job;
  }
  return absl::OkStatus();
}

// Keeps the listed counts that lie in the demand's range, and narrows the range to them.
absl::Status ResolveNodeCounts(const IndexSet& listed, Demand& demand) {
  constexpr uint32_t kMostCounts = 1024;
  if (listed.empty()) return absl::OkStatus();
  if (listed.size() > kMostCounts)
    return Invalid(kBadNodeCount, "it lists ", listed.size(), " counts, and the limit is ",
                   kMostCounts);
  listed.ForEach([&demand](uint32_t count) {
    if (count >= demand.min_nodes && count <= demand.max_nodes) demand.node_counts.push_back(count);
  });
  if (demand.node_counts.empty())
    return Invalid(kBadNodeCount, "the job's tasks and its partition allow ", demand.min_nodes,
                   " to ", demand.max_nodes, " nodes, but --nodes lists only ", listed.ToString());
  demand.min_nodes = demand.node_counts.front();
  demand.max_nodes = demand.node_counts.back();
  return absl::OkStatus();
}

absl::Status ResolveNodes(const ResourceRequest& request, const ParsedRequest& parsed,
                          const Partition& partition, const LimitDefaults& limit_defaults,
                          const Counts& counts, Demand& demand) {
  demand.task_groups = CountOf(counts.tasks, demand.tasks_per_task_group);
  const uint32_t per_node = CountOf(counts.tasks_per_node, demand.tasks_per_task_group);
  demand.min_task_groups = demand.task_groups > 0 ? 1 : std::max(per_node, 1U);
  demand.max_task_groups = per_node > 0 ? per_node : std::max(demand.task_groups, 1U);

  // Every node gets at least one task group, and one of the job's GPUs.
  int64_t most = counts.max_nodes > 0 ? counts.max_nodes : kMaxHosts;
  if (demand.task_groups > 0) most = std::min<int64_t>(most, demand.task_groups);
  if (demand.gpus_per_job > 0) most = std::min(most, demand.gpus_per_job);
  uint32_t least = std::max({1U, CountOf(demand.task_groups, demand.max_task_groups),
                             static_cast<uint32_t>(parsed.required_nodes.size())});
  int64_t quota_nodes = 0;
  for (const Constraint::Quota& quota : parsed.constraint.quotas) {
    least = std::max(least, quota.nodes);
    quota_nodes += quota.nodes;
  }
  if (least > most) {
    return Invalid(kBadNodeCount, "the job's tasks, node list and constraint need ",
                   Plural(least, "node"),
                   ", but its counts of nodes, tasks and GPUs allow at most ", most);
  }
  if (demand.gpus_per_job > 0 && demand.gpus_per_job < counts.min_nodes) {
    return Invalid(kBadGres, "--gpus=", demand.gpus_per_job, " is too few for ", counts.min_nodes,
                   " nodes, which need at least one GPU each");
  }
  const int64_t asked = counts.min_nodes > 0 ? counts.min_nodes : quota_nodes;
  demand.min_nodes = static_cast<uint32_t>(std::clamp<int64_t>(asked, least, most));
  const bool grows = counts.max_nodes > 0 || demand.task_groups > 0 || demand.gpus_per_job > 0;
  demand.max_nodes = grows ? static_cast<uint32_t>(most) : demand.min_nodes;

  // Narrow the range of nodes to the partition's. CheckLimits reports a range that lies outside it.
  if (partition.max_nodes > 0 && !limit_defaults.lifts_max_nodes)
    demand.max_nodes = std::clamp(partition.max_nodes, demand.min_nodes, demand.max_nodes);
  if (!limit_defaults.lifts_min_nodes)
    demand.min_nodes = std::clamp(partition.min_nodes, demand.min_nodes, demand.max_nodes);
  WEFT_RETURN_IF_ERROR(ResolveNodeCounts(parsed.node_counts, demand));
  const bool greedy = request.spread || (counts.max_nodes > 0 && !request.use_min_nodes);
  demand.wanted_nodes = greedy ? demand.max_nodes : demand.min_nodes;
  return absl::OkStatus();
}

template <typename T>
T Either(const T& first, const T& second) {
  return first != T() ? first : second;
}

// A repaired node often fails again soon. It is best tried on a job that has little to lose.
RepairOrder ChooseRepairOrder(const Settings& settings, const ResourceRequest& request,
                              const Demand& demand) {
  constexpr Duration kLittleNodeTime = std::chrono::hours(24);
  if (settings.fault_history == FaultHistory::kNoJobs) return RepairOrder::kAny;
  if (request.auto_resume) return RepairOrder::kLongestHealthy;
  if (settings.fault_history != FaultHistory::kAllJobs) return RepairOrder::kAny;
  return demand.time_limit <= kLittleNodeTime / demand.wanted_nodes ? RepairOrder::kFreshlyRepaired
                                                                    : RepairOrder::kLongestHealthy;
}

absl::Status ResolveMemory(const Settings& settings, const Partition& partition,
                           const ResourceRequest& request, Demand& demand) {
  const bool has_gpus = demand.GpusOn(1, demand.gpus_per_job) > 0;
  demand.memory = request.memory;
  if (demand.memory.basis == MemoryBasis::kPerGpu && !has_gpus) {
    return Invalid(kBadGres, "--mem-per-gpu is given, but the job asks for no GPU");
  }
  const MemoryRequest cap = Either(partition.defaults.max_memory, settings.defaults.max_memory);
  if (demand.memory.basis == MemoryBasis::kUnset) {
    demand.memory_is_default = true;
    const Mib per_gpu = Either(partition.defaults.memory_per_gpu, settings.defaults.memory_per_gpu);
    demand.memory = has_gpus && per_gpu > Mib()
                        ? MemoryRequest{MemoryBasis::kPerGpu, per_gpu}
                        : Either(Either(partition.defaults.memory, settings.defaults.memory), cap);
    if (demand.memory.basis == MemoryBasis::kUnset &&
        settings.memory_policy == MemoryPolicy::kCountAll) {
      demand.memory.basis = MemoryBasis::kPerNode;
    }
  }
  if (demand.memory.basis != MemoryBasis::kUnset && demand.memory.size == Mib()) {
    demand.memory = Either(cap, {MemoryBasis::kPerNode, Mib()});
  }
  if (cap.basis == MemoryBasis::kPerNode) demand.max_memory_per_node = cap.size;
  // A job that asks for more than MaxMemPerCPU gets as many CPUs as cover its memory.
  if (cap.basis != MemoryBasis::kPerCpu || demand.memory.size <= cap.size) return absl::OkStatus();
  const uint32_t factor = CountOf(demand.memory.size.value(), cap.size.value());
  if (demand.memory.basis == MemoryBasis::kPerCpu) {
    demand.cpus_per_task_group = Times(demand.cpus_per_task_group, factor);
    demand.memory.size = Mib(CountOf(demand.memory.size.value(), factor));
  } else {
    uint32_t& cpus =
        demand.memory.basis == MemoryBasis::kPerGpu ? demand.cpus_per_gpu : demand.min_cpus;
    cpus = std::max(cpus, factor);
  }
  return absl::OkStatus();
}

}  // namespace

void Demand::CapNodes(uint32_t most) {
  std::erase_if(node_counts, [most](uint32_t count) { return count > most; });
  max_nodes = node_counts.empty() ? std::min(max_nodes, most) : node_counts.back();
  wanted_nodes = std::min(wanted_nodes, max_nodes);
}

absl::StatusOr<Demand> ResolveDemand(const Settings& settings, const Partition& partition,
                                     const ResourceRequest& request, const ParsedRequest& parsed,
                                     const LimitDefaults& limit_defaults) {
  Demand demand;
  const Duration longest = limit_defaults.lifts_time_limit && limit_defaults.max_wall < kUnlimited
                               ? limit_defaults.max_wall
                               : std::min(partition.max_time, limit_defaults.max_wall);
  demand.time_limit =
      Either(request.time_limit, std::min(Either(partition.default_time, longest), longest));
  if (request.least_time > Duration()) {
    // The job gets as much time as is allowed, provided that this is at least its minimum.
    const Duration allowed = request.time_limit_by_admin ? kUnlimited : longest;
    demand.time_limit = std::max(std::min(demand.time_limit, allowed), request.least_time);
    if (request.least_time < demand.time_limit) demand.least_time = request.least_time;
  }
  Counts counts{request.min_nodes, request.max_nodes, request.tasks, request.tasks_per_node};
  WEFT_RETURN_IF_ERROR(ResolveGpus(request, parsed, counts, demand));
  if (counts.tasks == 0 && counts.tasks_per_node == 0) {
    counts.tasks_per_node = Times(request.sockets_per_node, request.tasks_per_socket);
  }
  WEFT_RETURN_IF_ERROR(ResolveNodes(request, parsed, partition, limit_defaults, counts, demand));

  demand.cpus_per_task_group =
      Times(std::max(request.cpus_per_task, 1U), demand.tasks_per_task_group);
  demand.cpus_per_gpu = request.cpus_per_task > 0
                            ? request.cpus_per_gpu
                            : Either(request.cpus_per_gpu, Either(partition.defaults.cpus_per_gpu,
                                                                  settings.defaults.cpus_per_gpu));
  demand.min_cpus = request.min_cpus_per_node;
  demand.threads_per_core = request.threads_per_core;
  demand.tasks_per_core = Either(request.tasks_per_core, settings.one_task_per_core ? 1U : 0U);
  demand.tasks_per_socket = request.tasks_per_socket;
  demand.limits_tasks_by_socket =
      request.tasks_per_socket > 0 && settings.interface().limits_tasks_by_socket;
  demand.sockets = request.sockets_per_node;
  demand.cores_per_socket = request.cores_per_socket;
  demand.exclusive_leaves = request.exclusive_leaves || partition.exclusive_leaves;
  if (demand.exclusive_leaves && request.auto_resume)
    return Invalid(
        "Invalid request: --auto-resume does not go with --exclusive=topo or ExclusiveTopo");
  demand.exclusive = demand.exclusive_leaves || request.exclusive || partition.exclusive ||
                     settings.granularity == Granularity::kNode;
  demand.exclusive_user = request.exclusive_user || partition.exclusive_user;
  demand.shares_cores =
      partition.jobs_per_core > 1 && (partition.forces_sharing || request.shares_cores);
  demand.least_loaded = partition.least_loaded || settings.least_loaded;
  demand.overcommit = request.overcommit;
  demand.contiguous = request.contiguous;
  demand.even_tasks = demand.exclusive || request.overcommit || request.spread ||
                      (request.tasks_per_node > 0 && settings.interface().evens_out_capped_tasks);
  demand.repair_order = ChooseRepairOrder(settings, request, demand);
  if (demand.overcommit) demand.max_nodes = demand.wanted_nodes;
  WEFT_RETURN_IF_ERROR(ResolveMemory(settings, partition, request, demand));
  return demand;
}

Footprint EstimateFootprint(const Demand& demand, const ParsedRequest& parsed) {
  const int64_t nodes = demand.min_nodes;
  const uint32_t task_groups = Either(demand.task_groups, Times(nodes, demand.min_task_groups));
  const int64_t gpus = (nodes * demand.gpus_per_node) + (task_groups * demand.gpus_per_task_group) +
                       demand.gpus_per_job;
  Footprint footprint;
  footprint.nodes = demand.min_nodes;
  footprint.tasks = Times(task_groups, demand.tasks_per_task_group);
  footprint.cpus =
      std::max({Times(demand.overcommit ? nodes : task_groups, demand.cpus_per_task_group),
                Times(nodes, demand.min_cpus), Times(CountOf(gpus, 1), demand.cpus_per_gpu)});
  footprint.memory = demand.memory;
  footprint.total_memory = demand.MemoryFor(footprint.cpus, gpus) *
                           (demand.memory.basis == MemoryBasis::kPerNode ? nodes : 1);
  for (const ResourceCount& gres : parsed.gres_per_node) {
    AddResource(footprint.gres,
                {gres.name, gres.type, std::min(gres.count, INT64_MAX / 128 / nodes) * nodes});
  }
  int64_t other_gpus = demand.gpus_per_node == 0 ? gpus : 0;
  for (const ResourceCount& gres : parsed.gres_per_task) {
    AddResource(footprint.gres, {gres.name, gres.type, gres.count * footprint.tasks});
    if (gres.name == kGpu) other_gpus -= gres.count * footprint.tasks;
  }
  if (other_gpus > 0) {
    AddResource(footprint.gres,
                {std::string(kGpu), Either(parsed.gpus_per_task.type, parsed.gpus_per_job.type),
                 other_gpus});
  }
  return footprint;
}

}  // namespace weft
