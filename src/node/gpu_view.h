// What a job's processes are told of their GPUs, and which of a step's each task gets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/index_set.h"
#include "model/cluster.h"

namespace weft {

struct VisibleGpu {
  std::string name;  // As CUDA_VISIBLE_DEVICES names it.
  uint32_t ordinal = 0;
  IndexSet cpus;  // The CPUs near it, as the kernel numbers them.
  GpuVariables variables = 0;
  std::optional<uint32_t> task;  // See DealGpuMix.
};

// One entry for each of `numbers`, in their order. A process that is `confined` can open just these
// GPUs, and so its driver counts them from 0, in the order of `detected`. A MIG instance has no
// number, and is named by its UUID.
std::vector<VisibleGpu> ViewGpus(const NodeAllocation& held, const IndexSet& numbers, bool confined,
                                 const std::vector<DetectedGpu>& detected = {});

// Marks in `gpus`, which are those of `numbers`, the task that each is for, so that every one of
// the node's tasks has its `mix` of types.
void DealGpuMix(const NodeAllocation& held, const IndexSet& numbers,
                const std::vector<ResourceCount>& mix, uint32_t tasks,
                std::vector<VisibleGpu>& gpus);
// --gpu-bind. GPUs are numbered among those of the step on the task's node, in the driver's
// order.
struct GpuBinding {
  enum class Kind : uint8_t { kDefault, kNone, kClosest, kListed, kSingle, kPerTask };
  Kind kind = Kind::kDefault;
  uint32_t count = 0;
  std::vector<IndexSet> listed;  // For a node's tasks in turn.
  bool verbose = false;
};
absl::StatusOr<GpuBinding> ParseGpuBinding(Text text);

struct TaskOnNode {
  uint32_t local_id = 0;
  IndexSet cpus;
  uint32_t gpus_per_task = 0;
};
absl::StatusOr<std::vector<VisibleGpu>> GpusOfTask(const GpuBinding& binding,
                                                   std::vector<VisibleGpu> all,
                                                   const TaskOnNode& task);

}  // namespace weft
