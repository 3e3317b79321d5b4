// All that the scheduler knows of a request, worked out once for every job that makes it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/limits.h"
#include "sched/shape.h"

namespace weft {

// One of the partitions that a request names.
struct PartitionChoice {
  std::optional<Shape> shape;        // Missing only if the obstacle is kImpossible.
  std::optional<Obstacle> obstacle;  // Missing if the job can run there.
  Footprint footprint;
};

// Immutable, and so shared with snapshots.
struct JobClass {
  std::shared_ptr<const Layout> layout;  // Keeps alive what the shapes point to.
  std::shared_ptr<const ResourceRequest> request;
  std::vector<PartitionChoice> choices;  // One for each partition named, and never empty.
  std::vector<ResourceCount> licenses;
  std::vector<std::string> warnings;

  // The shapes without an obstacle, those of the highest PriorityTier first.
  std::vector<const Shape*> OpenShapes() const;
  // The first choice without an obstacle, or else the one with the mildest.
  const PartitionChoice& Best() const;
};

// Never fails: a request that is wrong gets obstacles that say so.
JobClass Classify(std::shared_ptr<const Layout> layout,
                  std::shared_ptr<const ResourceRequest> request);

}  // namespace weft
