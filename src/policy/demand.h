// A job's request as it applies in one partition, with defaults and implied counts filled in.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/status.h"
#include "model/cluster.h"
#include "model/resources.h"
#include "policy/parsed_request.h"

namespace weft {

// Which of the nodes of equal weight a job takes first, by when they were last repaired.
enum class RepairOrder : uint8_t { kAny, kLongestHealthy, kFreshlyRepaired };

// A job is placed as a number of task groups. A task group is one task, or with --ntasks-per-gpu
// the tasks that share one GPU.
struct Demand {
  Duration time_limit{};
  Duration least_time{};  // Zero unless the job may start with less than `time_limit`.

  uint32_t min_nodes = 1;
  uint32_t max_nodes = 1;
  uint32_t wanted_nodes = 1;  // The job takes this many if they are free, and more only if it must.
  // The only counts that the job takes, ascending. They lie in that range. Empty: any count.
  std::vector<uint32_t> node_counts;

  // The job's total. Zero means min_task_groups on each node, however many nodes it gets.
  uint32_t task_groups = 0;
  uint32_t min_task_groups = 1;  // On one node, as is max_task_groups.
  uint32_t max_task_groups = 1;
  uint32_t tasks_per_task_group = 1;
  uint32_t cpus_per_task_group = 1;

  // In these, zero means that the option was not given.
  uint32_t min_cpus = 0;
  uint32_t cpus_per_gpu = 0;
  uint32_t threads_per_core = 0;
  uint32_t tasks_per_core = 0;
  uint32_t tasks_per_socket = 0;
  bool limits_tasks_by_socket = false;  // Otherwise tasks_per_socket only spreads the CPUs.
  uint32_t sockets = 0;
  uint32_t cores_per_socket = 0;
  int64_t gpus_per_node = 0;
  int64_t gpus_per_task_group = 0;
  int64_t gpus_per_job = 0;

  MemoryRequest memory;  // If unset, the job is allocated no memory and has no limit on it.
  Mib max_memory_per_node;
  bool memory_is_default = false;
  bool exclusive = false;
  bool exclusive_user = false;
  bool exclusive_leaves = false;
  bool overcommit = false;
  bool contiguous = false;
  bool even_tasks = false;  // Its nodes get equal parts of the tasks, and are not filled in turn.
  bool shares_cores = false;
  bool least_loaded =
      false;  // Among nodes of equal weight, those with the most idle CPUs go first.
  RepairOrder repair_order = RepairOrder::kAny;
  uint32_t segment = 0;  // Set only in a block topology.

  // For a node that holds `node_task_groups` of the task groups and `job_gpus` of gpus_per_job.
  int64_t GpusOn(uint32_t node_task_groups, int64_t job_gpus) const {
    return gpus_per_node + (gpus_per_task_group * node_task_groups) + job_gpus;
  }
  int64_t CpusOn(uint32_t node_task_groups, int64_t job_gpus) const {
    return std::max({int64_t{cpus_per_task_group} * (overcommit ? 1 : node_task_groups),
                     int64_t{min_cpus}, cpus_per_gpu * GpusOn(node_task_groups, job_gpus)});
  }
  // Zero if the job takes none, or all that the node has.
  Mib MemoryFor(int64_t cpus, int64_t gpus) const {
    if (memory.basis == MemoryBasis::kPerNode) return memory.size;
    return memory.size *
           std::min<int64_t>(memory.basis == MemoryBasis::kPerCpu ? cpus : gpus, INT32_MAX);
  }
  // Lowers the most nodes that the job takes. `most` must not be below min_nodes.
  void CapNodes(uint32_t most);
};

// The parts of a job's QOS and association that change its Demand.
struct LimitDefaults {
  // These two cap the default time limit, for a job that has no --time.
  Duration max_wall = kUnlimited;
  std::vector<std::pair<std::string, int64_t>> max_minutes;
  // Whether the QOS overrides the partition's MaxTime, MaxNodes and MinNodes.
  bool lifts_time_limit = false;
  bool lifts_max_nodes = false;
  bool lifts_min_nodes = false;
  auto operator<=>(const LimitDefaults&) const = default;
};

absl::StatusOr<Demand> ResolveDemand(const Settings& settings, const Partition& partition,
                                     const ResourceRequest& request, const ParsedRequest& parsed,
                                     const LimitDefaults& limit_defaults);

// What the job will hold if it gets its fewest nodes, before rounding to whole cores.
Footprint EstimateFootprint(const Demand& demand, const ParsedRequest& parsed);

}  // namespace weft
