// What srun asks of a job's allocation.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "model/job.h"

namespace weft {

enum class Distribution : uint8_t { kBlock, kCyclic, kPlane, kArbitrary };

constexpr Text DistributionName(Distribution distribution) {
  constexpr auto kNames = std::to_array<Text>({"Block", "Cyclic", "Plane", "Arbitrary"});
  return kNames.at(static_cast<size_t>(distribution) % kNames.size());
}

struct StepRequest {
  JobId job;
  std::string name;
  // Counts that are not given come from the job. Partitions and licences are not used.
  ResourceRequest resources;
  // With kArbitrary, resources.required_nodes lists the node of each task in rank order.
  Distribution distribution = Distribution::kBlock;
  uint32_t plane_size = 0;
  uint32_t first_node = 0;  // --relative
  bool exact = false;    // Take only the tasks' CPUs, rather than all of the job's on those nodes.
  bool overlap = false;  // Share resources with other steps, in both directions.
  bool interactive = false;  // The step is salloc's shell, which has no number.
  Duration patience{};       // How long to wait for other steps to free resources.
  std::string idempotency_key;
  bool pack = false;  // Fill each node before the next, rather than spread tasks evenly.
  // The tasks are an MPI launcher's daemons, which get all that the job has on their nodes and
  // divide it themselves.
  bool external_launcher = false;
  // The step uses what only agents of at least this protocol can do.
  uint32_t least_protocol = 0;
  std::string submit_line;
  // The step does the work of a command such as sbcast. It has no number, and leaves no record.
  bool is_helper = false;
  std::shared_ptr<const Container> container;
  uint32_t restarts = 0;          // For --auto-resume: how often the step has run before.
  std::optional<uint32_t> ports;  // As in JobSpec, whose count applies otherwise.
};

struct StepGrant {
  Job job;
  Step step;
};

}  // namespace weft
