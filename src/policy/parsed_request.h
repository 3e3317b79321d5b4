// The text fields of a request, read and checked against the cluster.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "model/cluster.h"
#include "model/constraint.h"
#include "model/resources.h"

namespace weft {

struct ParsedRequest {
  std::vector<ResourceCount> gres_per_node;  // Those with a type come first, and are placed first.
  ResourceCount gpus_per_job;                // A count of zero means not given.
  ResourceCount gpus_per_task;
  // Other generic resources, and those among gpus_per_task that must be of one of several types.
  std::vector<ResourceCount> gres_per_task;
  std::vector<ResourceCount> licenses;
  // For "a|b|c": `licenses` has the first, and the job takes any of these in its place.
  std::vector<ResourceCount> other_licenses;
  IndexSet node_counts;
  Constraint constraint;
  Constraint prefer;
  // The job is first tried with `prefer` as its constraint. In any case it takes the preferred ones
  // among its nodes first.
  bool tries_prefer_alone = false;
  std::optional<FeatureTest> batch_host;
  std::vector<NodeIndex> required_nodes;
  std::vector<NodeIndex> excluded_nodes;
  // The job's list names more nodes than it can use, so it chooses among them. All other nodes are
  // then excluded, and none is required.
  bool chooses_among_listed = false;
  std::vector<std::string> warnings;
};

// Fails, with Slurm's phrase, on any error that does not depend on the partition.
absl::StatusOr<ParsedRequest> ParseRequest(const Cluster& cluster, const ResourceRequest& request);

// Fails if the cluster lacks one of the licences, or has too few of it.
absl::StatusOr<std::vector<ResourceCount>> ParseKnownLicenses(const Settings& settings, Text text);
// The job's scratch space on each node: from --gres, or else --tmp, or else ScratchDefault. Zero if
// the site sets no quota.
Mib ScratchQuota(const ScratchRules& rules, const ResourceRequest& request);

}  // namespace weft
