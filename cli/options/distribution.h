// --distribution: how tasks are dealt to nodes, and a node's CPUs to its tasks.
#pragma once

#include <optional>

#include "model/steps.h"
#include "node/cpu_binding.h"

namespace weft {

struct TaskDistribution {
  Distribution over_nodes = Distribution::kBlock;
  uint32_t plane_size = 0;
  // Unset if the text leaves the order to the default.
  std::optional<CpuOrder> over_sockets;
  std::optional<CpuOrder> over_cores;
  bool pack = false;
};

// "NODES[:SOCKETS[:CORES]][,pack|nopack]". A plane without a size takes SLURM_DIST_PLANESIZE.
absl::StatusOr<TaskDistribution> ReadDistribution(Text text);

}  // namespace weft
