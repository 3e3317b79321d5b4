// One timeline for each node, shared by every partition that holds it, and one for licences.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sched/layout.h"
#include "sched/shape.h"
#include "sched/timeline.h"

namespace weft {

// A job's place in the plan.
struct Booking {
  const Shape* shape = nullptr;
  Time start;
  Claim claim;

  Time End() const { return start + shape->PlannedLength(); }
};

class Ledger {
 public:
  // Every node starts empty and unusable.
  explicit Ledger(std::shared_ptr<const Layout> layout);

  void SetUsable(NodeIndex node, bool usable) { usable_[node] = usable; }
  void Take(const Claim& claim, Time from, Time to);
  void Give(const Claim& claim, Time from, Time to);

  std::optional<Claim> PlaceAt(const Shape& shape, Time start);
  // The earliest start in any of the shapes.
  // Nothing if the usable nodes could not hold the job even when empty. A search that passes
  // `work_limit` goes on in ever longer strides, and may then find a later time than the earliest.
  std::optional<Booking> Earliest(const std::vector<const Shape*>& shapes, Time from,
                                  int64_t work_limit);

  // Tests of one job against one step of one node, so far. Budgets count these, never time.
  int64_t work() const { return work_; }
  const Timeline& timeline(NodeIndex node) const { return nodes_[node]; }

 private:
  std::optional<Booking> EarliestIn(const Shape& shape, const NodePool& pool, Time from,
                                    int64_t work_limit);
  std::optional<Claim> PlaceAt(const Shape& shape, const NodePool& pool, Time start);
  Time NextChance(const Shape& shape, NodeIndex node, Time from);
  Time NextLicenses(const Shape& shape, Time from) const;

  std::shared_ptr<const Layout> layout_;
  std::vector<Timeline> nodes_;
  Timeline licenses_;
  std::vector<bool> usable_;
  int64_t work_ = 0;
};

}  // namespace weft
