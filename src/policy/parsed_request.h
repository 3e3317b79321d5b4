// The text fields of a request, read and checked against the cluster.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "model/cluster.h"
#include "model/constraint.h"
#include "model/resources.h"

namespace weft {

struct ParsedRequest {
  std::vector<ResourceCount> gres_per_node;  // Typed ones first, so that they get their pick.
  ResourceCount gpus_per_job;                // A count of zero is none.
  ResourceCount gpus_per_task;
  std::vector<ResourceCount> licenses;
  Constraint constraint;
  Constraint prefer;
  std::vector<NodeIndex> required_nodes;
  std::vector<NodeIndex> excluded_nodes;
  std::vector<std::string> warnings;
};

// Fails on whatever is wrong in every partition, with the phrase that Slurm uses for it.
absl::StatusOr<ParsedRequest> ParseRequest(const Cluster& cluster, const ResourceRequest& request);

// On each node: what --gres says, or else --tmp, or else the default. Zero if the site sets no
// quota.
Mib ScratchQuota(const ScratchRules& rules, const ResourceRequest& request);

}  // namespace weft
