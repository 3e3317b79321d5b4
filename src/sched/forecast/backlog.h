// Rough start times, for a queue too long to be planned job by job.
#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "sched/placement/resource_plan.h"

namespace weft {

// Takes each node as a vessel that work is poured into: a job fills it by its length, times the
// largest part that it takes of any one resource. A job starts when the nodes that suit it and are
// least full have run dry. Holes, licences and reservations are ignored.
class Backlog {
 public:
  // Begins with what the ledger has from `now` on.
  Backlog(const ResourcePlan& resources, Time now);

  // A time before which a job of the shape would not start. Nothing if no usable node suits it.
  std::optional<Time> Soonest(const Shape& shape);
  // Needs a shape that has such a time. Returns the start of the first of the jobs.
  Time Add(const Shape& shape, Duration length, uint32_t jobs);

 private:
  // The usable nodes of a pool that are alike. An entry's level may lag behind its node's.
  struct Rack {
    NodeIndex example = 0;
    std::priority_queue<std::pair<double, NodeIndex>, std::vector<std::pair<double, NodeIndex>>,
                        std::greater<>>
        nodes;
  };
  // How a job would lie on such nodes.
  struct Berth {
    Rack* rack;
    uint32_t nodes;
    double part;  // Of each.
  };

  std::vector<Rack>& RacksOf(const NodePool& pool);
  const std::vector<Berth>& BerthsOf(const Shape& shape);
  // Null if every rack is empty.
  const Berth* Emptiest(const std::vector<Berth>& berths);
  double Pour(const std::vector<Berth>& berths, double seconds);
  Time TimeOf(double level) const;

  const ResourcePlan& resources_;
  Time now_;
  std::vector<double> levels_;  // In seconds from now.
  absl::node_hash_map<const NodePool*, std::vector<Rack>> racks_;
  absl::flat_hash_map<const Shape*, std::vector<Berth>> berths_;
};

}  // namespace weft
