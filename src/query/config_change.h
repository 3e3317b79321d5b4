// What a new configuration would do to the cluster as it is now.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "state/job_index.h"
#include "state/snapshot.h"

namespace weft {

struct ConfigChange {
  Accounts stored;
  std::shared_ptr<const AccountTree> tree;
  std::vector<std::string> notices;  // Values set by sacctmgr that the file overrides.
};

// Refuses a configuration that fails CheckNoneStranded, or that lacks an account or a QOS that the
// stored accounts need.
absl::StatusOr<ConfigChange> PlanChange(const Snapshot& live, const JobIndex& index,
                                        const Cluster& next);
// Lists what differs, which scontrol and sacctmgr edits are undone, and which jobs are affected.
// Fails as PlanChange does. `edits` are the partition edits that `next` keeps. This walks every
// job, so it must not run on the core's thread.
absl::StatusOr<std::vector<std::string>> DescribeChange(const Snapshot& live, const Cluster& next,
                                                        const std::vector<PartitionEdit>& edits);
// Whether `before` lacks the node, or gives it another State= or Reason=.
bool HasNewState(const Cluster& before, const Node& node);
// Refuses to remove a partition or a node that a job, a reservation or a node lease uses.
absl::Status CheckNoneStranded(const Snapshot& live, const JobIndex& index, const Cluster& next);

// The scontrol command that makes the edit.
std::string Describe(const PartitionEdit& edit);

}  // namespace weft
