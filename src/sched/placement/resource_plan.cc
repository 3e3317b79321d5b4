#include "sched/placement/resource_plan.h"

#include <algorithm>

#include "sched/placement/node_fit.h"
#include "sched/placement/placement.h"

namespace weft {
namespace {

// How many nodes Vacancies can scan, or mask, in the time of one unit of work.
constexpr int64_t kScannedPerTest = 16;
constexpr int64_t kMaskedPerTest = 1024;

// The columns that a reservation's jobs take from its part of a node: the cores, and each generic
// resource of which it holds any.
ReservedParts::Columns OwnColumnsOf(const NodeLayout& node, const Amounts& reserved) {
  ReservedParts::Columns own(reserved.size());
  std::fill_n(own.begin(), node.pools, true);
  for (size_t held = 0; held < node.gres.size(); ++held) {
    for (size_t i = 0; reserved[node.GresColumn(held)] > 0 && i < node.gres.size(); ++i) {
      if (node.gres[i].kind.name == node.gres[held].kind.name) own[node.GresColumn(i)] = true;
    }
  }
  return own;
}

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
      reservations_(std::make_shared<std::vector<ReservationWindows>>(std::move(reservations))),
      reserved_(layout_->cluster().nodes.size()),
      licenses_(layout_->LicenseAmounts(layout_->cluster().settings.licenses)),
      usable_(reserved_.size()),
      vacancies_(*layout_) {
  if (layout_->cluster().settings.packs_gpus) packer_.emplace(*layout_);
  nodes_.reserve(usable_.size());
  for (NodeIndex node = 0; node < usable_.size(); ++node)
    nodes_.emplace_back(layout_->node(node).capacity);
  for (size_t i = 0; i < reservations_->size(); ++i) {
    positions_.emplace((*reservations_)[i].id, i);
    AddParts((*reservations_)[i]);
    takes_guests_ |= (*reservations_)[i].max_start_delay > Duration();
  }
}

void ResourcePlan::AddParts(const ReservationWindows& reservation) {
  for (const NodeClaim& part : reservation.held.nodes)
    reserved_[part.node].Add(reservation, part.amounts,
                             OwnColumnsOf(layout_->node(part.node), part.amounts),
                             reservation.flex || reservation.any_nodes);
  const Amounts& licenses = reservation.held.licenses;
  if (licenses.empty()) return;
  ReservedParts::Columns own;
  for (const int64_t count : licenses) own.push_back(count > 0);
  reserved_licenses_.Add(reservation, licenses, std::move(own), reservation.flex);
}

void ResourcePlan::Take(const Claim& claim, Time from, Time to) {
  for (const NodeClaim& node_claim : claim.nodes) {
    nodes_[node_claim.node].Take(from, to, node_claim.amounts);
    if (claim.user && layout_->node(node_claim.node).tracks_users)
      users_[node_claim.node].Add({from, to, *claim.user, node_claim.exclusive_user});
    if (from == kNoTime) {
      vacancies_.Hold(node_claim, to, 1);
      if (packer_) packer_->Hold(node_claim, 1);
    } else if (from < to) {
      vacancies_.NoteBooking(node_claim.node, from, nodes_[node_claim.node].At(from));
    }
    if (claim.reservation_id != 0)
      reserved_[node_claim.node].Take(claim.reservation_id, from, to, node_claim.amounts);
  }
  for (const NodeIndex node : claim.leaf_nodes)
    nodes_[node].Take(from, to, layout_->node(node).capacity);
  reserved_licenses_.Take(claim.reservation_id, from, to, claim.licenses);
  licenses_.Take(from, to, claim.licenses);
}

void ResourcePlan::Give(const Claim& claim, Time from, Time to) {
  for (const NodeClaim& node_claim : claim.nodes) {
    nodes_[node_claim.node].Give(from, to, node_claim.amounts);
    if (claim.user && layout_->node(node_claim.node).tracks_users)
      users_[node_claim.node].Remove({from, to, *claim.user, node_claim.exclusive_user});
    if (from == kNoTime) vacancies_.Hold(node_claim, to, -1);
    if (from == kNoTime && packer_) packer_->Hold(node_claim, -1);
    vacancies_.ForgetBookings(node_claim.node);
    if (claim.reservation_id != 0)
      reserved_[node_claim.node].Give(claim.reservation_id, from, to, node_claim.amounts);
  }
  for (const NodeIndex node : claim.leaf_nodes) {
    nodes_[node].Give(from, to, layout_->node(node).capacity);
    vacancies_.ForgetBookings(node);
  }
  reserved_licenses_.Give(claim.reservation_id, from, to, claim.licenses);
  licenses_.Give(from, to, claim.licenses);
}

Amounts ResourcePlan::Least(NodeIndex node, const Entitlement& job, Time from, Time to) const {
  return reserved_[node].Least(nodes_[node], job, from, to, layout_->node(node).pools);
}

bool ResourcePlan::MustMakeWay(const Claim& claim, std::optional<Duration> vacate_time,
                               const Shape& shape, Time now) const {
  if (shape.reservation_id == 0 || shape.magnetic) return false;
  const ReservationWindows& host = ReservationOf(shape.reservation_id);
  return host.HasAsGuest({claim.reservation_id, vacate_time}) &&
         host.windows.front().start <= now &&
         std::ranges::any_of(claim.nodes, [&](const NodeClaim& each) {
           return reserved_[each.node].HasPartOf(host.id);
         });
}

Time ResourcePlan::NextChange(NodeIndex node, Time time) const {
  const auto users = users_.find(node);
  return std::min(reserved_[node].NextChange(nodes_[node], time),
                  users == users_.end() ? kNever : users->second.NextEnd(time));
}

Time ResourcePlan::NextChange(Time time) {
  work_ += 1 + (std::ssize(nodes_) / kScannedPerTest);
  Time next = reserved_licenses_.NextChange(licenses_, time);
  for (NodeIndex node = 0; node < nodes_.size(); ++node)
    next = std::min(next, NextChange(node, time));
  return next;
}

bool ResourcePlan::EndsWithReservation(const Shape& shape) const {
  return shape.reservation_id != 0 && !shape.magnetic && !ReservationOf(shape.reservation_id).flex;
}

// A job that ends with its reservation is cut shorter the later it starts.
Duration ResourcePlan::ShortestLength(const Shape& shape) const {
  return EndsWithReservation(shape) ? Duration(1) : shape.PlannedLength();
}

Window ResourcePlan::Opening(const Shape& shape) const {
  if (!shape.magnetic && !EndsWithReservation(shape)) return {kNoTime, kNever};
  Window window = ReservationOf(shape.reservation_id).windows.front();
  // A job that has not asked for the reservation must not be cut short by it.
  if (shape.magnetic) window.end -= shape.PlannedLength() - Duration(1);
  return window;
}

Time ResourcePlan::EndOf(const Shape& shape, Time start) const {
  const Time end = start + shape.PlannedLength();
  return EndsWithReservation(shape)
             ? std::min(end, Opening(shape).end + layout_->cluster().settings.reservation_overrun)
             : end;
}

Time ResourcePlan::NextLicenses(const Shape& shape, Time from) const {
  if (shape.licenses.empty()) return from;
  const auto enough = [&shape](AmountsView free) {
    return std::ranges::equal(shape.licenses, free,
                              [](int64_t need, int64_t has) { return need == 0 || need <= has; });
  };
  if (!EndsWithReservation(shape))
    return reserved_licenses_.NextWindow(licenses_, {shape.reservation_id}, from, kNever,
                                         shape.PlannedLength(), enough);
  while (from < Opening(shape).end &&
         !enough(LeastLicenses(shape.reservation_id, from, EndOf(shape, from))))
    from = reserved_licenses_.NextChange(licenses_, from);
  return from;
}

Time ResourcePlan::NextOpeningForUser(const Shape& shape, NodeIndex node, Time from,
                                      Duration length) const {
  const auto users = shape.user ? users_.find(node) : users_.end();
  if (users == users_.end()) return from;
  return users->second.NextOpening({from, from + length, *shape.user, shape.demand.exclusive_user});
}

std::span<const NodeIndex> ResourcePlan::LeafOf(const Shape& shape, NodeIndex node) const {
  return shape.demand.exclusive_leaves ? layout_->LeafOf(*shape.partition, node)
                                       : std::span<const NodeIndex>();
}

bool ResourcePlan::AreIdle(std::span<const NodeIndex> nodes, const Shape& shape, Time start) {
  return std::ranges::all_of(nodes, [&](NodeIndex node) {
    ++work_;
    return Least(node, shape.entitlement(), start, EndOf(shape, start)) ==
           layout_->node(node).capacity;
  });
}

Time ResourcePlan::NextChance(const Shape& shape, Portion least, NodeIndex node, Time from,
                              Time until) {
  const NodeLayout& layout = layout_->node(node);
  const auto enough = [&](AmountsView free) {
    ++work_;
    return !Fit(shape, layout, free, least);
  };
  if (!usable_[node]) return kNever;
  const Duration length = ShortestLength(shape);
  for (const NodeIndex other : LeafOf(shape, node)) {
    if (from >= until) return from;
    from = reserved_[other].NextWindow(
        nodes_[other], shape.entitlement(), from, until, length, [&](AmountsView free) {
          ++work_;
          return std::ranges::equal(free, layout_->node(other).capacity);
        });
  }
  if (from >= kNever) return kNever;
  from =
      nodes_[node].NextWindow(NextOpeningForUser(shape, node, from, length), length, enough, until);
  if (reserved_[node].empty()) return from;
  return reserved_[node].NextWindow(nodes_[node], shape.entitlement(), from, until, length, enough);
}

NodePool ResourcePlan::LeastLoadedFirst(const NodePool& pool, const NodeMask& only, Time time) {
  NodePool reordered{.members = pool.members};
  std::vector<std::pair<int64_t, NodeIndex>> tier;  // Each node with its idle CPUs.
  size_t next = 0;
  for (const size_t tier_end : pool.tier_ends) {
    for (tier.clear(); next < tier_end; ++next) {
      if (const NodeIndex node = pool.nodes[next]; only.Has(node))
        tier.emplace_back(layout_->node(node).IdleCpus(nodes_[node].At(time)), node);
    }
    std::ranges::stable_sort(tier, std::greater(), &std::pair<int64_t, NodeIndex>::first);
    for (const auto& [idle, node] : tier) reordered.nodes.push_back(node);
    reordered.tier_ends.push_back(reordered.nodes.size());
  }
  work_ += std::ssize(reordered.nodes);
  return reordered;
}

NodePool ResourcePlan::InRepairOrder(NodePool pool, RepairOrder order, Time time) {
  // In the published trace of faults, almost half of those that recur do so within this time.
  constexpr Duration kProbation = std::chrono::days(3);
  pool.tiers_ascend = false;
  auto begin = pool.nodes.begin();
  for (const size_t tier_end : pool.tier_ends) {
    const auto end = pool.nodes.begin() + static_cast<ptrdiff_t>(tier_end);
    if (order == RepairOrder::kFreshlyRepaired) {
      std::stable_partition(begin, end, [&](NodeIndex node) {
        return repaired_at_[node] != kNoTime && time < repaired_at_[node] + kProbation;
      });
    } else {
      const auto repaired = std::stable_partition(
          begin, end, [this](NodeIndex node) { return repaired_at_[node] == kNoTime; });
      std::ranges::stable_sort(repaired, end, {},
                               [this](NodeIndex node) { return repaired_at_[node]; });
    }
    begin = end;
  }
  work_ += std::ssize(pool.nodes) / kScannedPerTest;
  return pool;
}

std::optional<Booking> ResourcePlan::PlaceAt(const Shape& shape, const NodePool& by_name,
                                             const NodeMask& only, Time start,
                                             const ExcludedGres& excluded) {
  const Demand& demand = shape.demand;
  std::optional<NodePool> reordered;
  if (demand.least_loaded) reordered = LeastLoadedFirst(by_name, only, start);
  if (demand.repair_order != RepairOrder::kAny && any_repaired_)
    reordered = InRepairOrder(std::move(reordered).value_or(by_name), demand.repair_order, start);
  const NodePool& pool = reordered ? *reordered : by_name;
  std::optional<Booking> booking = PlaceInOrder(shape, pool, only, start, excluded);
  const auto needs_boot = [this](const NodeClaim& each) { return NeedsBoot(each.node); };
  if (!booking || std::ranges::none_of(booking->claim.nodes, needs_boot)) return booking;
  work_ += std::ssize(pool.nodes) / kScannedPerTest;
  return PlaceInOrder(shape, PutLast(pool, needs_boot_), only, start, excluded).value_or(*booking);
}

std::optional<Booking> ResourcePlan::PlaceInOrder(const Shape& shape, const NodePool& pool,
                                                  const NodeMask& only, Time start,
                                                  const ExcludedGres& excluded) {
  const Portion least = SmallestPortion(shape);
  const Time end = EndOf(shape, start);
  absl::flat_hash_map<const NodeIndex*, bool> idle_leaves;
  const auto has_busy_leaf = [&](NodeIndex node) {
    const std::span<const NodeIndex> leaf = LeafOf(shape, node);
    if (leaf.empty()) return false;
    const auto [known, is_new] = idle_leaves.try_emplace(leaf.data());
    if (is_new) known->second = AreIdle(leaf, shape, start);
    return !known->second;
  };
  // A job that may share cores is first tried on idle cores only.
  for (bool only_idle = shape.demand.shares_cores;; only_idle = false) {
    auto claim = Place(*layout_, shape, pool, only, [&](NodeIndex node) {
      ++work_;
      const NodeLayout& layout = layout_->node(node);
      // Most nodes are ruled out by what is free at the start, without a look at later times.
      if (!usable_[node] || Fit(shape, layout, nodes_[node].At(start), least) ||
          HasOtherUsers(shape, node, start, end) || has_busy_leaf(node))
        return Amounts();
      Amounts free = Least(node, shape.entitlement(), start, end);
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
    if (claim && shape.demand.exclusive_leaves)
      claim->leaf_nodes = layout_->LeafNodesOf(*shape.partition, claim->nodes);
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
    const bool packs = packer_ && !shape.demand.exclusive && !shape.demand.least_loaded;
    const NodePool packed = packs ? packer_->BestFirst(shape, pool, *free) : NodePool();
    work_ += std::ssize(packed.nodes) / kScannedPerTest;
    if (auto booking = PlaceAt(shape, packs ? packed : pool, *free, now, excluded)) return booking;
  }
  return std::nullopt;
}

ResourcePlan::NodeOutlook ResourcePlan::OutlookOf(const Shape& shape, NodeIndex node, Time time) {
  ++work_;
  const auto most = LargestPortion(shape, layout_->node(node),
                                   Least(node, shape.entitlement(), time, EndOf(shape, time)));
  const std::span<const NodeIndex> leaf = LeafOf(shape, node);
  Time next = NextChange(node, time);
  for (const NodeIndex other : leaf) next = std::min(next, NextChange(other, time));
  return {kNever, next, most && AreIdle(leaf, shape, time) ? most->task_groups : 0};
}

std::optional<Booking> ResourcePlan::Sweep(const Shape& shape, const NodePool& pool, Time& time,
                                           Time until, int64_t work_limit,
                                           const ExcludedGres& excluded) {
  // A job cannot start until min_nodes nodes could each hold its smallest portion. Vacancies gives
  // an optimistic time for each node, which is checked against the node's timeline only when the
  // sweep reaches it. Until one placement has failed, only as many nodes are checked as the job
  // needs.
  std::vector<NodeOutlook> outlooks(chances_.size());
  std::vector<Time> sorted(chances_.size());
  NodeMask ready(usable_.size());
  bool thorough = false;
  const Portion least = SmallestPortion(shape);
  for (Duration stride(1); time < until;) {
    work_ += std::ssize(chances_) / kScannedPerTest;
    uint32_t found = 0;
    int64_t task_groups = 0;
    for (size_t i = 0; i < chances_.size(); ++i) {
      auto& [node, chance] = chances_[i];
      NodeOutlook& outlook = outlooks[i];
      chance = std::max(chance, time);
      if (chance == time && outlook.valid_until <= time &&
          (thorough || found < shape.demand.min_nodes)) {
        if (thorough) outlook = OutlookOf(shape, node, time);
        if (outlook.task_groups == 0 && outlook.checked_chance != time)
          chance = outlook.checked_chance = NextChance(shape, least, node, time, until);
      }
      found += chance == time ? 1 : 0;
      task_groups += chance == time ? outlook.task_groups : 0;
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
    if (!thorough || task_groups >= shape.demand.task_groups) {
      if (auto booking = PlaceAt(shape, pool, ready, time, excluded)) return booking;
    }
    if (!std::exchange(thorough, true)) continue;
    Time next = until;
    for (size_t i = 0; i < chances_.size(); ++i)
      next = std::min(next, chances_[i].time > time ? chances_[i].time : outlooks[i].valid_until);
    if (work_ > work_limit) stride *= 2;
    time = std::max(next, time + stride);
  }
  return std::nullopt;
}

std::optional<Booking> ResourcePlan::EarliestIn(const Shape& shape, const NodePool& pool,
                                                Window window, int64_t work_limit,
                                                const ExcludedGres& excluded) {
  constexpr size_t kFewNodes = 256;
  // Look ever further ahead, so that a job that can start soon is tried only on the nodes that are
  // free soon.
  Duration reach = pool.nodes.size() > kFewNodes ? Duration(64) : kUnlimited;
  for (Time time = window.start; time < window.end; reach *= 8) {
    const Time until =
        reach < Shape::kPlanningHorizon ? std::min(time + reach, window.end) : window.end;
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

std::optional<Booking> ResourcePlan::EarliestWithin(const Shape& shape, Window window,
                                                    int64_t work_limit,
                                                    const ExcludedGres& excluded) {
  const Window opening = Opening(shape);
  window = {std::max(window.start, opening.start), std::min(window.end, opening.end)};
  std::optional<Booking> best;
  for (const NodePool& pool : shape.eligible->pools) {
    if (auto booking = EarliestIn(shape, pool, window, work_limit, excluded)) {
      window.end = booking->start;
      best = std::move(booking);
    }
  }
  return best;
}

std::optional<Booking> ResourcePlan::Earliest(const std::vector<const Shape*>& shapes, Time from,
                                              int64_t work_limit, const ExcludedGres& excluded) {
  std::optional<Booking> best;
  for (const Shape* shape : shapes) {
    if (auto booking =
            EarliestWithin(*shape, {from, best ? best->start : kNever}, work_limit, excluded))
      best = std::move(booking);
  }
  return best;
}

}  // namespace weft
