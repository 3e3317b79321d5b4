// A step's request, with its job's defaults and the implied counts filled in.
#pragma once

#include <string>
#include <vector>

#include "model/constraint.h"
#include "model/steps.h"

namespace weft {

// A count of zero means "not given".
struct StepDemand {
  uint32_t tasks = 0;
  uint32_t tasks_per_node = 0;
  // If neither tasks nor tasks_per_node is given, a node gets the tasks that the job planned for
  // it, or as many as the job's CPUs or GPUs on that node allow.
  enum class TaskCount : uint8_t { kAsPlanned, kByCpus, kByGpus };
  TaskCount task_count = TaskCount::kAsPlanned;
  uint32_t tasks_per_core = 0;

  uint32_t cpus_per_task = 1;
  uint32_t cpus_per_gpu = 0;
  bool exact = false;
  bool overcommit = false;
  MemoryRequest memory;

  bool names_gpus = false;  // If false, the step sees all the job's GPUs and holds none.
  std::string gpu_type;  // The type of all the step's GPUs. Empty if they may be of several types.
  std::vector<ResourceCount> typed_gpus;  // On each node. They count towards gpus_per_node.
  uint32_t gpus_per_node = 0;
  uint32_t gpus_per_task = 0;
  uint32_t gpus_in_all = 0;
  uint32_t tasks_per_gpu = 0;
  std::vector<ResourceCount> other_gres;  // On each node.
  std::vector<ResourceCount> gpu_mix;     // See Step. It adds up to gpus_per_task.
  std::vector<ResourceCount> other_gres_per_task;

  FeatureTest features;

  // The fewest GPUs that the step holds on a node with `node_tasks` tasks.
  uint32_t GpusFor(uint32_t node_tasks) const;
  // Those among them that must be of a type, and the node's other generic resources.
  std::vector<ResourceCount> TypedGpusFor(uint32_t node_tasks) const;
  std::vector<ResourceCount> OtherGresFor(uint32_t node_tasks) const;
  // Zero if the step shares the job's memory.
  Mib MemoryFor(int64_t cpus, int64_t gpus) const;
};

// Whether a step that gives neither --cpus-per-task nor --cpus-per-gpu inherits them from the job.
enum class JobCpuCounts : uint8_t { kInherit, kIgnore };

absl::StatusOr<StepDemand> ResolveStepDemand(const Job& job, const StepRequest& request,
                                             JobCpuCounts job_cpu_counts);

}  // namespace weft
