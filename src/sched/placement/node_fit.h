// Whether part of a job fits what is free on one node.
#pragma once

#include <cstdint>
#include <optional>

#include "sched/placement/layout.h"
#include "sched/placement/shape.h"

namespace weft {

// How much of a job a node is to hold.
struct Portion {
  uint32_t task_groups = 0;
  int64_t job_gpus = 0;  // This node's part of Demand::gpus_per_job.
};

// The first resource that was short, with the amounts needed and free.
struct Shortfall {
  enum class Of : uint8_t {
    kCpus,
    kSocketTasks,
    kSocketCpus,
    kPartitionCpus,
    kPartitionSocketCpus,
    kGres,
    kGpuSocketCpus,
    kMemory
  };

  Of what;
  int64_t needed;
  int64_t free;
  size_t gres = 0;  // An index in Shape::gres_per_node. One past the end means Shape::gpu.
};

// Returns what is short, or nothing if the portion fits. If it fits and `node_claim` is not null,
// fills that in with what the job would take. A portion that fits also fits with fewer task groups
// or GPUs, or with more resources free.
std::optional<Shortfall> Fit(const Shape& shape, const NodeLayout& node, AmountsView free,
                             Portion portion, NodeClaim* node_claim = nullptr);

// How many task groups, up to `most`, fit in the CPUs that the node gives for `portion` anyway.
uint32_t TaskGroupsInSameCpus(const Demand& demand, const NodeLayout& node, Portion portion,
                              uint32_t most);

// The least that any node of the job must hold.
Portion SmallestPortion(const Demand& demand);
// The same, given that no other node holds more than the largest that the job may use. This rules
// out far more nodes for a job that asks for a total of tasks.
Portion SmallestPortion(const Shape& shape);
// The most of the job that this node can hold. Empty if it cannot hold the smallest portion.
std::optional<Portion> LargestPortion(const Shape& shape, const NodeLayout& node, AmountsView free);

}  // namespace weft
