// Changes to the cluster while jobs are in it.
#pragma once

#include <string>
#include <vector>

#include "state/state.h"

namespace weft {

// What a reconfiguration does with the partition edits that were made with scontrol.
enum class Edits : uint8_t { kUndo, kKeep };

// Replaces the whole configuration, or fails and changes nothing. DescribeChange lists the effects.
absl::Status Reconfigure(State& state, const Caller& caller, Cluster cluster, Edits edits);
// Replaces the configuration with one that WithNodeEdits has made from it.
absl::Status EditNodes(State& state, const Caller& caller, Cluster cluster);
// Gives the nodes the GPUs that their agents have detected.
void TakeDetectedGpus(State& state);
absl::Status EditPartition(State& state, const Caller& caller, const PartitionEdit& edit);

// Applies stored edits to a configuration that was just read. Drops those that it rejects,
// and returns a warning for each.
std::vector<std::string> ReplayEdits(std::vector<PartitionEdit>& edits, Cluster& cluster);

}  // namespace weft
