// What srun asks of a job's allocation.
#pragma once

#include <cstdint>
#include <string>

#include "model/job.h"

namespace weft {

enum class Distribution : uint8_t { kBlock, kCyclic, kPlane, kArbitrary };

struct StepRequest {
  JobId job;
  std::string name;
  // Counts that are not given come from the job. Partitions and licences are not used.
  ResourceRequest resources;
  // With kArbitrary, the required nodes name each task's in turn.
  Distribution distribution = Distribution::kBlock;
  uint32_t plane_size = 0;
  uint32_t first_node = 0;  // --relative
  bool exact = false;    // It takes only its tasks' CPUs, rather than all the job has on its nodes.
  bool overlap = false;  // It shares with other steps, and they with it.
  bool interactive = false;  // salloc's shell, which has no number.
  Duration patience{};       // How long to wait for other steps to make room.
  std::string idempotency_key;
  bool pack = false;  // It fills each node before the next, rather than all evenly.
  // Its tasks are an MPI launcher's daemons, which share out all that the job has on their nodes.
  bool external_launcher = false;
};

struct StepGrant {
  Job job;
  Step step;
};

}  // namespace weft
