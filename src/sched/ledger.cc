#include "sched/ledger.h"

#include <algorithm>

#include "sched/node_fit.h"
#include "sched/placement.h"

namespace weft {

Ledger::Ledger(std::shared_ptr<const Layout> layout)
    : layout_(std::move(layout)),
      licenses_(layout_->LicenseAmounts(layout_->cluster().settings.licenses)),
      usable_(layout_->cluster().nodes.size()) {
  nodes_.reserve(usable_.size());
  for (NodeIndex node = 0; node < usable_.size(); ++node)
    nodes_.emplace_back(layout_->node(node).capacity);
}

void Ledger::Take(const Claim& claim, Time from, Time to) {
  for (const Share& share : claim.shares) nodes_[share.node].Take(from, to, share.amounts);
  licenses_.Take(from, to, claim.licenses);
}

void Ledger::Give(const Claim& claim, Time from, Time to) {
  for (const Share& share : claim.shares) nodes_[share.node].Give(from, to, share.amounts);
  licenses_.Give(from, to, claim.licenses);
}

Time Ledger::NextLicenses(const Shape& shape, Time from) const {
  if (shape.licenses.empty()) return from;
  return licenses_.NextWindow(from, shape.PlannedLength(), [&shape](AmountsView free) {
    return std::ranges::equal(shape.licenses, free,
                              [](int64_t need, int64_t has) { return need == 0 || need <= has; });
  });
}

Time Ledger::NextChance(const Shape& shape, NodeIndex node, Time from) {
  const NodeLayout& layout = layout_->node(node);
  const Portion least = SmallestPortion(shape.demand);
  const auto enough = [&](AmountsView free) {
    ++work_;
    return !Fit(shape, layout, free, least);
  };
  if (!usable_[node] || !enough(layout.capacity)) return kNever;
  return nodes_[node].NextWindow(from, shape.PlannedLength(), enough);
}

std::optional<Claim> Ledger::PlaceAt(const Shape& shape, const NodePool& pool, Time start) {
  const Portion least = SmallestPortion(shape.demand);
  return Place(*layout_, shape, pool, [&](NodeIndex node) {
    ++work_;
    // Most nodes are ruled out by their first step alone.
    if (!usable_[node] || Fit(shape, layout_->node(node), nodes_[node].At(start), least))
      return Amounts();
    return nodes_[node].Least(start, start + shape.PlannedLength());
  });
}

std::optional<Claim> Ledger::PlaceAt(const Shape& shape, Time start) {
  if (NextLicenses(shape, start) != start) return std::nullopt;
  for (const NodePool& pool : shape.pools) {
    if (auto claim = PlaceAt(shape, pool, start)) return claim;
  }
  return std::nullopt;
}

std::optional<Booking> Ledger::EarliestIn(const Shape& shape, const NodePool& pool, Time from,
                                          int64_t work_limit) {
  if (pool.nodes.size() < shape.demand.min_nodes) return std::nullopt;
  // When each node could next hold the least of the job. No start is possible until enough can.
  std::vector<Time> chances(pool.nodes.size(), kNoTime);
  std::vector<Time> sorted;
  Duration stride(1);
  for (Time time = from; time < kNever;) {
    for (size_t i = 0; i < chances.size(); ++i) {
      if (chances[i] < time) chances[i] = NextChance(shape, pool.nodes[i], time);
    }
    sorted = chances;
    const auto enough = sorted.begin() + (shape.demand.min_nodes - 1);
    std::ranges::nth_element(sorted, enough);
    if (const Time bound = std::max(*enough, NextLicenses(shape, time)); bound > time) {
      time = bound;
      continue;
    }
    if (auto claim = PlaceAt(shape, pool, time)) return Booking{&shape, time, *std::move(claim)};
    Time next = kNever;
    for (size_t i = 0; i < chances.size(); ++i) {
      next = std::min(next, chances[i] > time ? chances[i] : nodes_[pool.nodes[i]].NextStep(time));
    }
    if (work_ > work_limit) stride *= 2;
    time = std::max(next, time + stride);
  }
  return std::nullopt;
}

std::optional<Booking> Ledger::Earliest(const std::vector<const Shape*>& shapes, Time from,
                                        int64_t work_limit) {
  std::optional<Booking> best;
  for (const Shape* shape : shapes) {
    for (const NodePool& pool : shape->pools) {
      auto booking = EarliestIn(*shape, pool, from, work_limit);
      if (booking && (!best || booking->start < best->start)) best = std::move(booking);
    }
  }
  return best;
}

}  // namespace weft
