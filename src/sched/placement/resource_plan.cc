#include "sched/placement/resource_plan.h"

#include <algorithm>

#include "sched/placement/node_fit.h"
#include "sched/placement/placement.h"

namespace weft {
namespace {

// How many nodes Vacancies can scan, or mask, in the time of one unit of work.
constexpr int64_t kScannedPerTest = 16;
constexpr int64_t kMaskedPerTest = 1024;

// Takes a reservation's amounts from timelines, in each of its windows. Most nodes are alike and
// have no other reservation, so the result for one empty timeline is cached and copied to the next.
class WindowTaker {
 public:
  explicit WindowTaker(const std::vector<Window>& windows) : windows_(windows) {}

  void Take(const Amounts& amounts, Timeline& timeline) {
    const bool is_flat = timeline.NextChange(kNoTime) == kNever;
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
  // The cached inputs and result for the last timeline that was empty.
  Amounts capacity_;
  Amounts amounts_;
  std::optional<Timeline> result_;
};

// The same nodes and tiers, but with those in `last` after all others.
NodePool PutLast(const NodePool& pool, const NodeMask& last) {
  NodePool reordered{.members = pool.members};
  for (const bool is_last : {false, true}) {
    size_t next = 0;
    for (const size_t tier_end : pool.tier_ends) {
      for (; next < tier_end; ++next) {
        if (last.Has(pool.nodes[next]) == is_last) reordered.nodes.push_back(pool.nodes[next]);
      }
      reordered.tier_ends.push_back(reordered.nodes.size());
    }
  }
  return reordered;
}

}  // namespace

ResourcePlan::ResourcePlan(std::shared_ptr<const Layout> layout,
                           std::vector<ReservationWindows> reservations)
    : layout_(std::move(layout)),
      reservations_(std::move(reservations)),
      views_(layout_->cluster().nodes.size()),
      licenses_(layout_->LicenseAmounts(layout_->cluster().settings.licenses)),
      usable_(views_.size()),
      vacancies_(*layout_) {
  nodes_.reserve(usable_.size());
  for (NodeIndex node = 0; node < usable_.size(); ++node)
    nodes_.emplace_back(layout_->node(node).capacity);
  for (size_t i = 0; i < reservations_.size(); ++i) {
    positions_.emplace(reservations_[i].id, i);
    AddViews(reservations_[i]);
  }
  // Maintenance keeps out the jobs of other reservations too.
  for (const ReservationWindows& reservation : reservations_) {
    WindowTaker taker(reservation.windows);
    for (const NodeClaim& node_claim : reservation.cores.nodes) {
      for (auto& [owner, view] : views_[node_claim.node]) {
        if (owner == 0 || (reservation.maintenance && !ReservationOf(owner).maintenance))
          taker.Take(node_claim.amounts, view);
      }
    }
  }
}

void ResourcePlan::AddViews(const ReservationWindows& reservation) {
  for (const NodeClaim& node_claim : reservation.cores.nodes) {
    const NodeLayout& node = layout_->node(node_claim.node);
    Amounts own = node.capacity;
    std::copy_n(node_claim.amounts.begin(), node.pools, own.begin());
    if (views_[node_claim.node].empty())
      views_[node_claim.node].emplace_back(0, Timeline(node.capacity));
    views_[node_claim.node].emplace_back(reservation.id, Timeline(own));
  }
}

std::optional<size_t> ResourcePlan::ViewOf(NodeIndex node, ReservationId reservation_id) const {
  if (views_[node].empty()) return std::nullopt;
  size_t position = views_[node].size() - 1;
  while (position > 0 && views_[node][position].first != reservation_id) --position;
  return position;
}

void ResourcePlan::Take(const Claim& claim, Time from, Time to) {
  for (const NodeClaim& node_claim : claim.nodes) {
    nodes_[node_claim.node].Take(from, to, node_claim.amounts);
    if (claim.user && layout_->node(node_claim.node).tracks_users)
      users_[node_claim.node].Add({from, to, *claim.user, node_claim.exclusive_user});
    if (from == kNoTime) {
      vacancies_.Hold(node_claim, to, 1);
    } else if (from < to) {
      vacancies_.NoteBooking(node_claim.node, from, nodes_[node_claim.node].At(from));
    }
    if (const auto view = ViewOf(node_claim.node, claim.reservation_id))
      views_[node_claim.node][*view].second.Take(from, to, node_claim.amounts);
  }
  licenses_.Take(from, to, claim.licenses);
}

void ResourcePlan::Give(const Claim& claim, Time from, Time to) {
  for (const NodeClaim& node_claim : claim.nodes) {
    nodes_[node_claim.node].Give(from, to, node_claim.amounts);
    if (claim.user && layout_->node(node_claim.node).tracks_users)
      users_[node_claim.node].Remove({from, to, *claim.user, node_claim.exclusive_user});
    if (from == kNoTime) vacancies_.Hold(node_claim, to, -1);
    vacancies_.ForgetBookings(node_claim.node);
    if (const auto view = ViewOf(node_claim.node, claim.reservation_id))
      views_[node_claim.node][*view].second.Give(from, to, node_claim.amounts);
  }
  licenses_.Give(from, to, claim.licenses);
}

Amounts ResourcePlan::Least(NodeIndex node, ReservationId reservation_id, Time from,
                            Time to) const {
  Amounts least = nodes_[node].Least(from, to);
  if (const auto view = ViewOf(node, reservation_id)) {
    const Amounts allowed = views_[node][*view].second.Least(from, to);
    for (size_t i = 0; i < least.size(); ++i)
      least[i] = std::min(least[i], std::max<int64_t>(allowed[i], 0));
  }
  return least;
}

Time ResourcePlan::NextChange(NodeIndex node, ReservationId reservation_id, Time time) const {
  const auto view = ViewOf(node, reservation_id);
  const auto users = users_.find(node);
  return std::min({nodes_[node].NextChange(time),
                   view ? views_[node][*view].second.NextChange(time) : kNever,
                   users == users_.end() ? kNever : users->second.NextEnd(time)});
}

Window ResourcePlan::Opening(const Shape& shape) const {
  return shape.reservation_id == 0 ? Window{kNoTime, kNever}
                                   : ReservationOf(shape.reservation_id).windows.front();
}

Time ResourcePlan::EndOf(const Shape& shape, Time start) const {
  return std::min(start + shape.PlannedLength(),
                  Opening(shape).end + layout_->cluster().settings.reservation_overrun);
}

Time ResourcePlan::NextLicenses(const Shape& shape, Time from) const {
  if (shape.licenses.empty()) return from;
  return licenses_.NextWindow(from, shape.PlannedLength(), [&shape](AmountsView free) {
    return std::ranges::equal(shape.licenses, free,
                              [](int64_t need, int64_t has) { return need == 0 || need <= has; });
  });
}

Time ResourcePlan::NextOpeningForUser(const Shape& shape, NodeIndex node, Time from,
                                      Duration length) const {
  const auto users = shape.user ? users_.find(node) : users_.end();
  if (users == users_.end()) return from;
  return users->second.NextOpening(
      {from, from + length, *shape.user, shape.partition->exclusive_user});
}

Time ResourcePlan::NextChance(const Shape& shape, NodeIndex node, Time from) {
  const NodeLayout& layout = layout_->node(node);
  const Portion least = SmallestPortion(shape.demand);
  const auto enough = [&](AmountsView free) {
    ++work_;
    return !Fit(shape, layout, free, least);
  };
  if (!usable_[node] || !enough(layout.capacity)) return kNever;
  // In a reservation, a job that starts later is cut shorter, so only the moment of its start can
  // rule a time out.
  const Duration length = shape.reservation_id == 0 ? shape.PlannedLength() : Duration(1);
  from = nodes_[node].NextWindow(NextOpeningForUser(shape, node, from, length), length, enough);
  const auto view = ViewOf(node, shape.reservation_id);
  return view && from < kNever ? views_[node][*view].second.NextWindow(from, length, enough) : from;
}

std::optional<Booking> ResourcePlan::PlaceAt(const Shape& shape, const NodePool& pool,
                                             const NodeMask& only, Time start,
                                             const ExcludedGres& excluded) {
  std::optional<Booking> booking = PlaceInOrder(shape, pool, only, start, excluded);
  const auto needs_boot = [this](const NodeClaim& each) { return NeedsBoot(each.node); };
  if (!booking || std::ranges::none_of(booking->claim.nodes, needs_boot)) return booking;
  work_ += std::ssize(pool.nodes) / kScannedPerTest;
  return PlaceInOrder(shape, PutLast(pool, needs_boot_), only, start, excluded).value_or(*booking);
}

std::optional<Booking> ResourcePlan::PlaceInOrder(const Shape& shape, const NodePool& pool,
                                                  const NodeMask& only, Time start,
                                                  const ExcludedGres& excluded) {
  const Portion least = SmallestPortion(shape.demand);
  const Time end = EndOf(shape, start);
  // A job that may share cores is first tried on idle cores only.
  for (bool only_idle = shape.demand.shares_cores;; only_idle = false) {
    auto claim = Place(*layout_, shape, pool, only, [&](NodeIndex node) {
      ++work_;
      const NodeLayout& layout = layout_->node(node);
      // Most nodes are ruled out by what is free at the start, without a look at later times.
      if (!usable_[node] || Fit(shape, layout, nodes_[node].At(start), least) ||
          HasOtherUsers(shape, node, start, end))
        return Amounts();
      Amounts free = Least(node, shape.reservation_id, start, end);
      for (size_t i = 0; i < layout.gres.size(); ++i) {
        if (std::ranges::any_of(excluded,
                                [&](GresKind kind) { return kind.Accepts(layout.gres[i].kind); }))
          free[layout.GresColumn(i)] = 0;
      }
      if (only_idle && layout.HasSharers(free)) {
        const size_t column = *layout.ColumnsOf(shape.partition)->shared_cpus;
        free[column] -= layout.capacity[column] - layout.units * layout.cpus_per_unit;
      }
      return free;
    });
    if (claim) return Booking{&shape, start, end, *std::move(claim)};
    if (!only_idle) return std::nullopt;
  }
}

bool ResourcePlan::MayStart(const Shape& shape, Time start) const {
  return Opening(shape).Overlaps({start, start + Duration(1)}) &&
         NextLicenses(shape, start) == start;
}

std::optional<Booking> ResourcePlan::PlaceAt(const Shape& shape, Time start,
                                             const ExcludedGres& excluded) {
  if (!MayStart(shape, start)) return std::nullopt;
  for (const NodePool& pool : shape.eligible->pools) {
    if (auto booking = PlaceAt(shape, pool, pool.members, start, excluded)) return booking;
  }
  return std::nullopt;
}

std::optional<Booking> ResourcePlan::PlaceNow(const Shape& shape, Time now,
                                              const ExcludedGres& excluded) {
  if (!MayStart(shape, now)) return std::nullopt;
  for (const NodePool& pool : shape.eligible->pools) {
    work_ += 1 + (std::ssize(usable_) / kMaskedPerTest);
    const NodeMask* free = vacancies_.FreeNow(shape, pool, EndOf(shape, now));
    if (free == nullptr) continue;
    if (auto booking = PlaceAt(shape, pool, *free, now, excluded)) return booking;
  }
  return std::nullopt;
}

std::optional<Booking> ResourcePlan::Sweep(const Shape& shape, const NodePool& pool, Time& time,
                                           Time until, int64_t work_limit,
                                           const ExcludedGres& excluded) {
  // A job cannot start until min_nodes nodes could each hold its smallest portion. Vacancies gives
  // an optimistic time for each node, which is checked against the node's timeline only when the
  // sweep reaches it. Until one placement has failed, only as many nodes are checked as the job
  // needs.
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
    if (auto booking = PlaceAt(shape, pool, ready, time, excluded)) return booking;
    if (!std::exchange(thorough, true) && found > shape.demand.min_nodes) continue;
    Time next = until;
    for (const auto& [node, chance] : chances_)
      next = std::min(next, chance > time ? chance : NextChange(node, shape.reservation_id, time));
    if (work_ > work_limit) stride *= 2;
    time = std::max(next, time + stride);
  }
  return std::nullopt;
}

std::optional<Booking> ResourcePlan::EarliestIn(const Shape& shape, const NodePool& pool, Time from,
                                                int64_t work_limit, const ExcludedGres& excluded) {
  constexpr size_t kFewNodes = 32;
  const Window opening = Opening(shape);
  // Look ever further ahead, so that a job that can start soon is tried only on the nodes that are
  // free soon.
  Duration reach = pool.nodes.size() > kFewNodes ? Duration(64) : kUnlimited;
  for (Time time = std::max(from, opening.start); time < opening.end; reach *= 8) {
    const Time until =
        reach < Shape::kPlanningHorizon ? std::min(time + reach, opening.end) : opening.end;
    work_ += std::ssize(pool.nodes) / kScannedPerTest;
    vacancies_.FindChances(shape, pool, until, chances_);
    if (chances_.size() < shape.demand.min_nodes) {
      time = until;
    } else if (auto booking = Sweep(shape, pool, time, until, work_limit, excluded)) {
      return booking;
    }
  }
  return std::nullopt;
}

std::optional<Booking> ResourcePlan::Earliest(const std::vector<const Shape*>& shapes, Time from,
                                              int64_t work_limit, const ExcludedGres& excluded) {
  std::optional<Booking> best;
  for (const Shape* shape : shapes) {
    for (const NodePool& pool : shape->eligible->pools) {
      auto booking = EarliestIn(*shape, pool, from, work_limit, excluded);
      if (booking && (!best || booking->start < best->start)) best = std::move(booking);
    }
  }
  return best;
}

}  // namespace weft
