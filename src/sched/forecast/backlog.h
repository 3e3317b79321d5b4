// Rough start times, for a queue too long to be planned job by job.
#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "sched/placement/resource_plan.h"

namespace weft {

// A fluid model of the queue. Each node has a load: the seconds of work that it must finish before
// it is free. A job adds its length, times the largest fraction that it takes of any one resource.
// It starts when the least loaded nodes that suit it have finished their work. Gaps between jobs,
// licences and reservations are ignored.
class Backlog {
 public:
  // Begins with the work that `plan` holds from `now` on.
  Backlog(const ResourcePlan& plan, Time now);

  // The earliest that a job of this shape could start. Empty if no usable node suits it.
  std::optional<Time> Soonest(const Shape& shape);
  // Adds `jobs` jobs, and returns the start of the first. Soonest must have a value for the shape.
  Time Add(const Shape& shape, Duration length, uint32_t jobs);

 private:
  // The usable nodes of a pool that have the same hardware, least loaded first. An entry's load may
  // be out of date, since a node can be in several groups.
  struct NodeGroup {
    NodeIndex example = 0;
    std::priority_queue<std::pair<double, NodeIndex>, std::vector<std::pair<double, NodeIndex>>,
                        std::greater<>>
        nodes;
  };
  // How a job would be spread over the nodes of one group.
  struct Spread {
    NodeGroup* group;
    uint32_t nodes;
    double part;  // The fraction of each node that the job takes.
  };

  std::vector<NodeGroup>& GroupsOf(const NodePool& pool);
  const std::vector<Spread>& SpreadsOf(const Shape& shape);
  // The spread whose group has the least loaded node. Null if no group has a node left.
  const Spread* LeastLoaded(const std::vector<Spread>& spreads);
  double AddJob(const std::vector<Spread>& spreads, double seconds);
  Time TimeOf(double load) const;

  const ResourcePlan& plan_;
  Time now_;
  std::vector<double> loads_;  // For each node, in seconds from now.
  absl::node_hash_map<const NodePool*, std::vector<NodeGroup>> groups_;
  absl::flat_hash_map<const Shape*, std::vector<Spread>> spreads_;
};

}  // namespace weft
