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
  std::vector<std::string> notices;  // Of what sacctmgr set, and the file replaces.
};

// Refuses one that lacks a partition or a node that a job or a reservation has, or an account or a
// QOS that the stored accounts need.
absl::StatusOr<ConfigChange> PlanChange(const Snapshot& live, const JobIndex& index,
                                        const Cluster& next);
// What differs, what that undoes, and the jobs that it bears on; or the refusal. `edits` are those
// of scontrol that `next` keeps. This takes long, and is not for the core's thread.
absl::StatusOr<std::vector<std::string>> DescribeChange(const Snapshot& live, const Cluster& next,
                                                        const std::vector<PartitionEdit>& edits);
// Whether `before` lacks the node, or gives it another State= or Reason=.
bool HasNewState(const Cluster& before, const Node& node);
absl::Status CheckNoneStranded(const Snapshot& live, const JobIndex& index, const Cluster& next);

std::string Describe(const PartitionEdit& edit);

}  // namespace weft
