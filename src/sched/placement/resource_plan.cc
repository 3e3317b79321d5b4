#include "sched/placement/resource_plan.h"

#include <algorithm>

#include "sched/placement/node_fit.h"
#include "sched/placement/placement.h"

namespace weft {
namespace {

// How many nodes the index passes over in the time of one unit of work.
constexpr int64_t kScannedPerTest = 16;
constexpr int64_t kMaskedPerTest = 1024;

// Takes a reservation's amounts from timelines, in each of its windows. Most nodes are alike and
// have no other reservation, so their timelines are copies of the first.
class WindowTaker {
 public:
  explicit WindowTaker(const std::vector<Window>& windows) : windows_(windows) {}

  void Take(const Amounts& amounts, Timeline& timeline) {
    const bool is_flat = timeline.NextStep(kNoTime) == kNever;
    if (is_flat && result_ && amounts == amounts_ &&
        std::ranges::equal(timeline.At(kNoTime), capacity_)) {
      timeline = *result_;
      return;
    }
    const Amounts before = timeline.Least(kNoTime, kNever);
    for (const Window& window : windows_) timeline.Take(window.start, window.end, amounts);
    if (!is_flat) return;
    capacity_ = before;
    amounts_ = amounts;
    result_ = timeline;
  }

 private:
  const std::vector<Window>& windows_;
  // Of the last timeline that was flat.
  Amounts capacity_;
  Amounts amounts_;
  std::optional<Timeline> result_;
};

}  // namespace

Ledger::Ledger(std::shared_ptr<const Layout> layout, std::vector<Fence> fences)
    : layout_(std::move(layout)),
      fences_(std::move(fences)),
      views_(layout_->cluster().nodes.size()),
      licenses_(layout_->LicenseAmounts(layout_->cluster().settings.licenses)),
      usable_(views_.size()),
      vacancies_(*layout_) {
  nodes_.reserve(usable_.size());
  for (NodeIndex node = 0; node < usable_.size(); ++node)
    nodes_.emplace_back(layout_->node(node).capacity);
  for (FenceId fence = 1; fence <= fences_.size(); ++fence) AddViews(fence);
  // Maintenance keeps out the jobs of other reservations too.
  for (const Fence& fence : fences_) {
    WindowTaker taker(fence.windows);
    for (const Share& share : fence.cores.shares) {
      for (auto& [owner, view] : views_[share.node]) {
        if (owner == 0 || (fence.maintenance && !fences_[owner - 1].maintenance))
          taker.Take(share.amounts, view);
      }
    }
  }
}

void Ledger::AddViews(FenceId fence) {
  for (const Share& share : fences_[fence - 1].cores.shares) {
    const NodeLayout& node = layout_->node(share.node);
    Amounts own = node.capacity;
    std::copy_n(share.amounts.begin(), node.pools, own.begin());
    if (views_[share.node].empty()) views_[share.node].emplace_back(0, Timeline(node.capacity));
    views_[share.node].emplace_back(fence, Timeline(own));
  }
}

std::optional<size_t> Ledger::ViewOf(NodeIndex node, FenceId fence) const {
  if (views_[node].empty()) return std::nullopt;
  size_t position = views_[node].size() - 1;
  while (position > 0 && views_[node][position].first != fence) --position;
  return position;
}

void Ledger::Take(const Claim& claim, Time from, Time to) {
  for (const Share& share : claim.shares) {
    nodes_[share.node].Take(from, to, share.amounts);
    if (from == kNoTime) {
      vacancies_.Hold(share, to, 1);
    } else if (from < to) {
      vacancies_.NoteBooking(share.node, from, nodes_[share.node].At(from));
    }
    if (const auto view = ViewOf(share.node, claim.fence))
      views_[share.node][*view].second.Take(from, to, share.amounts);
  }
  licenses_.Take(from, to, claim.licenses);
}

void Ledger::Give(const Claim& claim, Time from, Time to) {
  for (const Share& share : claim.shares) {
    nodes_[share.node].Give(from, to, share.amounts);
    if (from == kNoTime) vacancies_.Hold(share, to, -1);
    vacancies_.ForgetBookings(share.node);
    if (const auto view = ViewOf(share.node, claim.fence))
      views_[share.node][*view].second.Give(from, to, share.amounts);
  }
  licenses_.Give(from, to, claim.licenses);
}

Amounts Ledger::Least(NodeIndex node, FenceId fence, Time from, Time to) const {
  Amounts least = nodes_[node].Least(from, to);
  if (const auto view = ViewOf(node, fence)) {
    const Amounts allowed = views_[node][*view].second.Least(from, to);
    for (size_t i = 0; i < least.size(); ++i)
      least[i] = std::min(least[i], std::max<int64_t>(allowed[i], 0));
  }
  return least;
}

Time Ledger::NextStep(NodeIndex node, FenceId fence, Time time) const {
  const auto view = ViewOf(node, fence);
  return std::min(nodes_[node].NextStep(time),
                  view ? views_[node][*view].second.NextStep(time) : kNever);
}

Window Ledger::Opening(const Shape& shape) const {
  return shape.fence == 0 ? Window{kNoTime, kNever} : fences_[shape.fence - 1].windows.front();
}

Time Ledger::EndOf(const Shape& shape, Time start) const {
  return std::min(start + shape.PlannedLength(),
                  Opening(shape).end + layout_->cluster().settings.reservation_overrun);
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
  // A later start in a reservation makes the job shorter, so there only the start rules a time out.
  const Duration length = shape.fence == 0 ? shape.PlannedLength() : Duration(1);
  from = nodes_[node].NextWindow(from, length, enough);
  const auto view = ViewOf(node, shape.fence);
  return view && from < kNever ? views_[node][*view].second.NextWindow(from, length, enough) : from;
}

std::optional<Booking> Ledger::PlaceAt(const Shape& shape, const NodePool& pool,
                                       const NodeMask& only, Time start, const Bars& bars) {
  const Portion least = SmallestPortion(shape.demand);
  const Time end = EndOf(shape, start);
  // Cores are shared only if there are not enough idle ones.
  for (bool only_idle = shape.demand.shares_cores;; only_idle = false) {
    auto claim = Place(*layout_, shape, pool, only, [&](NodeIndex node) {
      ++work_;
      const NodeLayout& layout = layout_->node(node);
      // Most nodes are ruled out by their first step alone.
      if (!usable_[node] || Fit(shape, layout, nodes_[node].At(start), least)) return Amounts();
      Amounts free = Least(node, shape.fence, start, end);
      for (size_t i = 0; i < layout.gres.size(); ++i) {
        if (std::ranges::any_of(bars,
                                [&](GresKind kind) { return kind.Accepts(layout.gres[i].kind); }))
          free[layout.GresColumn(i)] = 0;
      }
      if (only_idle && layout.HasSharers(free)) {
        const size_t slots = *layout.ColumnsOf(shape.partition)->slots;
        free[slots] -= layout.capacity[slots] - layout_->cluster().nodes[node].cpus;
      }
      return free;
    });
    if (claim) return Booking{&shape, start, end, *std::move(claim)};
    if (!only_idle) return std::nullopt;
  }
}

bool Ledger::MayStart(const Shape& shape, Time start) const {
  return Opening(shape).Overlaps({start, start + Duration(1)}) &&
         NextLicenses(shape, start) == start;
}

std::optional<Booking> Ledger::PlaceAt(const Shape& shape, Time start, const Bars& bars) {
  if (!MayStart(shape, start)) return std::nullopt;
  for (const NodePool& pool : shape.eligible->pools) {
    if (auto booking = PlaceAt(shape, pool, pool.members, start, bars)) return booking;
  }
  return std::nullopt;
}

std::optional<Booking> Ledger::PlaceNow(const Shape& shape, Time now, const Bars& bars) {
  if (!MayStart(shape, now)) return std::nullopt;
  for (const NodePool& pool : shape.eligible->pools) {
    work_ += 1 + (std::ssize(usable_) / kMaskedPerTest);
    const NodeMask* free = vacancies_.FreeNow(shape, pool, EndOf(shape, now));
    if (free == nullptr) continue;
    if (auto booking = PlaceAt(shape, pool, *free, now, bars)) return booking;
  }
  return std::nullopt;
}

std::optional<Booking> Ledger::Sweep(const Shape& shape, const NodePool& pool, Time& time,
                                     Time until, int64_t work_limit, const Bars& bars) {
  // No start is possible until enough nodes could hold the least of the job. What the index says of
  // a node is checked against its timeline only when that time has come. Until a try has failed, it
  // is checked of no more nodes than the job needs.
  std::vector<bool> checked(chances_.size());
  std::vector<Time> sorted(chances_.size());
  NodeMask ready(usable_.size());
  bool thorough = false;
  for (Duration stride(1); time < until;) {
    work_ += std::ssize(chances_) / kScannedPerTest;
    uint32_t found = 0;
    for (size_t i = 0; i < chances_.size(); ++i) {
      auto& [node, chance] = chances_[i];
      if (chance < time) checked[i] = false;
      chance = std::max(chance, time);
      if (chance == time && !checked[i] && (thorough || found < shape.demand.min_nodes)) {
        chance = NextChance(shape, node, time);
        checked[i] = true;
      }
      found += chance == time ? 1 : 0;
      sorted[i] = chance;
      ready.Set(node, chance == time);
    }
    const auto enough = sorted.begin() + (shape.demand.min_nodes - 1);
    if (found < shape.demand.min_nodes) std::ranges::nth_element(sorted, enough);
    if (const Time bound =
            std::max(found < shape.demand.min_nodes ? *enough : time, NextLicenses(shape, time));
        bound > time) {
      time = std::min(bound, until);
      continue;
    }
    if (auto booking = PlaceAt(shape, pool, ready, time, bars)) return booking;
    if (!std::exchange(thorough, true) && found > shape.demand.min_nodes) continue;
    Time next = until;
    for (const auto& [node, chance] : chances_)
      next = std::min(next, chance > time ? chance : NextStep(node, shape.fence, time));
    if (work_ > work_limit) stride *= 2;
    time = std::max(next, time + stride);
  }
  return std::nullopt;
}

std::optional<Booking> Ledger::EarliestIn(const Shape& shape, const NodePool& pool, Time from,
                                          int64_t work_limit, const Bars& bars) {
  constexpr size_t kFewNodes = 32;
  const Window opening = Opening(shape);
  // Ever further ahead, so that a job that can start soon is tried only on nodes that are free
  // soon.
  Duration reach = pool.nodes.size() > kFewNodes ? Duration(64) : kUnlimited;
  for (Time time = std::max(from, opening.start); time < opening.end; reach *= 8) {
    const Time until =
        reach < Shape::kPlanningHorizon ? std::min(time + reach, opening.end) : opening.end;
    work_ += std::ssize(pool.nodes) / kScannedPerTest;
    vacancies_.FindChances(shape, pool, until, chances_);
    if (chances_.size() < shape.demand.min_nodes) {
      time = until;
    } else if (auto booking = Sweep(shape, pool, time, until, work_limit, bars)) {
      return booking;
    }
  }
  return std::nullopt;
}

std::optional<Booking> Ledger::Earliest(const std::vector<const Shape*>& shapes, Time from,
                                        int64_t work_limit, const Bars& bars) {
  std::optional<Booking> best;
  for (const Shape* shape : shapes) {
    for (const NodePool& pool : shape->eligible->pools) {
      auto booking = EarliestIn(*shape, pool, from, work_limit, bars);
      if (booking && (!best || booking->start < best->start)) best = std::move(booking);
    }
  }
  return best;
}

}  // namespace weft
