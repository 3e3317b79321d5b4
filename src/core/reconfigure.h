// Changes to the cluster while jobs are in it.
#pragma once

#include <string>
#include <vector>

#include "core/state.h"

namespace weft {

// Replaces the configuration, and returns a warning for each edit by scontrol that this undoes.
// Refuses one that lacks a partition or a node that a job uses.
absl::StatusOr<std::vector<std::string>> Reconfigure(State& state, const Caller& caller,
                                                     Cluster cluster);

absl::Status EditPartition(State& state, const Caller& caller, const PartitionEdit& edit);

// Applies stored edits to a configuration that was just read. Drops those that no longer suit it,
// and returns a warning for each.
std::vector<std::string> ReplayEdits(std::vector<PartitionEdit>& edits, Cluster& cluster);

}  // namespace weft
