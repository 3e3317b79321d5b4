// Changes to the cluster while jobs are in it.
#pragma once

#include <string>
#include <vector>

#include "state/state.h"

namespace weft {

enum class Edits : uint8_t { kUndo, kKeep };  // What becomes of scontrol's to partitions.

// Replaces the configuration, all of it or none. DescribeChange says what that does.
absl::Status Reconfigure(State& state, const Caller& caller, Cluster cluster, Edits edits);
// Brings the nodes up to date with what their agents have detected.
void TakeDetectedGpus(State& state);
absl::Status EditPartition(State& state, const Caller& caller, const PartitionEdit& edit);

// Applies stored edits to a configuration that was just read. Drops those that no longer suit it,
// and returns a warning for each.
std::vector<std::string> ReplayEdits(std::vector<PartitionEdit>& edits, Cluster& cluster);

}  // namespace weft
