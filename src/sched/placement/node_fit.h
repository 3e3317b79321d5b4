// Whether part of a job fits what is free on one node.
#pragma once

#include <cstdint>
#include <optional>

#include "sched/placement/layout.h"
#include "sched/placement/shape.h"

namespace weft {

// How much of a job a node is to hold.
struct Portion {
  uint32_t slots = 0;
  int64_t job_gpus = 0;  // Of Demand::gpus_per_job.
};

// The first thing that was short, and by how much.
struct Shortfall {
  enum class Of : uint8_t {
    kCpus,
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
  size_t gres = 0;  // A position in Shape::gres_per_node; one past the end is Shape::gpu.
};

// Nothing if it fits. `share`, if not null, then receives what the job would take. A portion that
// fits still fits with fewer slots or GPUs, or with more free.
std::optional<Shortfall> Fit(const Shape& shape, const NodeLayout& node, AmountsView free,
                             Portion portion, NodeClaim* node_claim = nullptr);

// The least that any node of the job must hold.
Portion SmallestPortion(const Demand& demand);
// The most that this node can hold, if it can hold the least.
std::optional<Portion> LargestPortion(const Shape& shape, const NodeLayout& node, AmountsView free);

}  // namespace weft
