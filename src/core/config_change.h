// What a new configuration would do to the cluster as it is now.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/snapshot.h"

namespace weft {

struct ConfigChange {
  Accounts stored;
  std::shared_ptr<const AccountTree> tree;
  // What differs, what that undoes, and the jobs that it bears on.
  std::vector<std::string> notices;
};

// Refuses one that lacks a partition or a node that a job or a reservation has, or an account or a
// QOS that the stored accounts need. `edits` are those of scontrol that `next` keeps.
absl::StatusOr<ConfigChange> PlanChange(const Snapshot& live, const Cluster& next,
                                        const std::vector<PartitionEdit>& edits);
absl::Status CheckNoneStranded(const Snapshot& live, const Cluster& next);

std::string Describe(const PartitionEdit& edit);

}  // namespace weft
