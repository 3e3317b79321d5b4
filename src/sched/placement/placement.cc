#include "sched/placement/placement.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

#include "sched/placement/node_fit.h"
#include "sched/placement/offers.h"
#include "sched/placement/topology.h"

namespace weft {
namespace {

// The offers chosen so far, and whether they cover the job's needs.
class Selection {
 public:
  Selection(const Demand& demand, size_t offers) : demand_(demand), taken_(offers) {}

  void Add(const Offers& offers, size_t index) {
    if (taken_[index]) return;
    taken_[index] = true;
    chosen_.push_back(&offers[index]);
    task_groups_ += offers[index].most.task_groups;
    gpus_ += offers[index].most.job_gpus;
  }
  bool Helps(const Offer& offer) const {
    return size() < demand_.wanted_nodes || task_groups_ < demand_.task_groups ||
           (gpus_ < demand_.gpus_per_job && offer.most.job_gpus > 0);
  }
  bool Suffices() const {
    return task_groups_ >= demand_.task_groups && gpus_ >= demand_.gpus_per_job &&
           size() >= demand_.min_nodes && size() <= demand_.max_nodes;
  }
  size_t size() const { return chosen_.size(); }
  const std::vector<const Offer*>& chosen() const { return chosen_; }

 private:
  const Demand& demand_;
  std::vector<bool> taken_;
  std::vector<const Offer*> chosen_;
  int64_t task_groups_ = 0;
  int64_t gpus_ = 0;
};

bool MeetQuota(const NodeQuota& quota, const Offers& offers, Selection& selection) {
  const auto counts = [&quota](const Offer* offer) {
    return std::ranges::binary_search(quota.nodes, offer->node);
  };
  auto met = static_cast<size_t>(std::ranges::count_if(selection.chosen(), counts));
  for (size_t i = 0; i < offers.size() && met < quota.count; ++i) {
    const size_t before = selection.size();
    if (counts(&offers[i])) selection.Add(offers, i);
    met += selection.size() - before;
  }
  return met >= quota.count;
}

// Chooses the required nodes, then nodes for the quotas, then the largest offers. Returns an empty
// list if the offers do not suffice.
std::vector<const Offer*> Select(const Shape& shape, Offers& offers) {
  const Demand& demand = shape.demand;
  // Sort by the fraction of the job that each node could hold, scaled to stay in integers.
  std::ranges::stable_sort(offers, std::greater(), [&demand](const Offer& offer) {
    return (offer.most.task_groups * std::max<int64_t>(demand.gpus_per_job, 1)) +
           (offer.most.job_gpus * std::max(demand.task_groups, 1U));
  });
  Selection selection(demand, offers.size());
  for (size_t i = 0; i < offers.size(); ++i) {
    if (std::ranges::binary_search(shape.required, offers[i].node)) selection.Add(offers, i);
  }
  if (selection.size() < shape.required.size()) return {};
  for (const NodeQuota& quota : shape.eligible->quotas) {
    if (!MeetQuota(quota, offers, selection)) return {};
  }
  for (size_t i = 0; i < offers.size() && selection.size() < demand.max_nodes; ++i) {
    if (selection.Helps(offers[i])) selection.Add(offers, i);
  }
  return selection.Suffices() ? selection.chosen() : std::vector<const Offer*>();
}

// Raises the parts until they add up to `total` or part i has reached most[i], either evenly or by
// filling each part in turn.
void Fill(std::vector<int64_t>& parts, int64_t total, const std::vector<int64_t>& most,
          bool evenly) {
  int64_t left = total - std::accumulate(parts.begin(), parts.end(), int64_t{0});
  for (int64_t open = std::ssize(most); left > 0 && open > 0;) {
    const int64_t step = evenly ? std::max<int64_t>(left / open, 1) : left;
    open = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      const int64_t more = std::min({step, left, most[i] - parts[i]});
      parts[i] += more;
      left -= more;
      open += parts[i] < most[i] ? 1 : 0;
    }
  }
}

// How many of the job's task groups each of the chosen nodes gets. `gpus` are their parts of
// --gpus.
std::vector<int64_t> DivideTaskGroups(const Layout& layout, const Demand& demand,
                                      const std::vector<const Offer*>& chosen,
                                      const std::vector<int64_t>& gpus) {
  const uint32_t least = SmallestPortion(demand).task_groups;
  std::vector<int64_t> parts(chosen.size(), least);
  std::vector<int64_t> most(chosen.size());
  if (!demand.even_tasks && chosen.size() > 1) {
    // Every node gives a whole core, and --mincpus. Those CPUs are used before any node gives more.
    for (size_t i = 0; i < chosen.size(); ++i)
      most[i] = TaskGroupsInSameCpus(demand, layout.node(chosen[i]->node), {least, gpus[i]},
                                     chosen[i]->most.task_groups);
    Fill(parts, demand.task_groups, most, false);
  }
  for (size_t i = 0; i < chosen.size(); ++i) most[i] = chosen[i]->most.task_groups;
  Fill(parts, demand.task_groups, most, demand.even_tasks);
  return parts;
}

std::optional<Claim> DistributeInRange(const Layout& layout, const Shape& shape, Offers offers) {
  const Demand& demand = shape.demand;
  std::vector<const Offer*> chosen = Select(shape, offers);
  if (chosen.empty()) return std::nullopt;
  std::ranges::sort(chosen, {}, &Offer::node);
  std::vector<int64_t> most_gpus;
  most_gpus.reserve(chosen.size());
  for (const Offer* offer : chosen) most_gpus.push_back(offer->most.job_gpus);
  std::vector<int64_t> gpus(chosen.size(), SmallestPortion(demand).job_gpus);
  Fill(gpus, demand.gpus_per_job, most_gpus, true);
  const std::vector<int64_t> task_groups = DivideTaskGroups(layout, demand, chosen, gpus);
  Claim claim{.nodes = std::vector<NodeClaim>(chosen.size()),
              .licenses = {shape.licenses.begin(), shape.licenses.end()},
              .reservation_id = shape.reservation_id,
              .user = shape.user};
  for (size_t i = 0; i < chosen.size(); ++i) {
    claim.nodes[i].node = chosen[i]->node;
    const Portion portion{static_cast<uint32_t>(task_groups[i]), gpus[i]};
    if (Fit(shape, layout.node(chosen[i]->node), chosen[i]->free, portion, &claim.nodes[i]))
      return std::nullopt;
  }
  return claim;
}

std::optional<Offer> MakeOffer(const Layout& layout, const Shape& shape, NodeIndex node,
                               FreeOn free) {
  Amounts amounts = free(node);
  const auto most =
      amounts.empty() ? std::nullopt : LargestPortion(shape, layout.node(node), amounts);
  return most ? std::optional(Offer{node, *most, std::move(amounts)}) : std::nullopt;
}

// What a stretch of neighbouring nodes offers towards each of the job's needs.
class Stretch {
 public:
  explicit Stretch(const Shape& shape) : shape_(shape), quotas_(shape.eligible->quotas.size()) {}

  // `sign` is 1 for an offer that joins the stretch, and -1 for one that leaves it.
  void Count(const Offer& offer, int64_t sign) {
    nodes_ += sign;
    task_groups_ += sign * offer.most.task_groups;
    gpus_ += sign * offer.most.job_gpus;
    required_ += std::ranges::binary_search(shape_.required, offer.node) ? sign : 0;
    for (size_t i = 0; i < quotas_.size(); ++i)
      quotas_[i] +=
          std::ranges::binary_search(shape_.eligible->quotas[i].nodes, offer.node) ? sign : 0;
  }

  bool Suffices() const {
    const Demand& demand = shape_.demand;
    return nodes_ >= demand.min_nodes && task_groups_ >= demand.task_groups &&
           gpus_ >= demand.gpus_per_job && required_ == std::ssize(shape_.required) &&
           std::ranges::equal(quotas_, shape_.eligible->quotas, std::greater_equal(), {},
                              &NodeQuota::count);
  }

 private:
  const Shape& shape_;
  int64_t nodes_ = 0;
  int64_t task_groups_ = 0;
  int64_t gpus_ = 0;
  int64_t required_ = 0;
  std::vector<int64_t> quotas_;
};

// For --contiguous: finds the first stretch of neighbouring nodes that holds the job without a gap.
std::optional<Claim> PlaceContiguous(const Layout& layout, const Shape& shape, Offers offers) {
  std::ranges::sort(offers, {}, &Offer::node);
  Stretch stretch(shape);
  for (auto first = offers.begin(), end = first; first != offers.end(); ++first) {
    while (end != offers.end() && end->node == first->node + (end - first) && !stretch.Suffices())
      stretch.Count(*end++, 1);
    stretch.Count(*first, -1);
    // If the other nodes suffice and the stretch is longer than the job wants, Distribute would
    // leave the first node out.
    const bool is_spare = stretch.Suffices() && end - first > shape.demand.wanted_nodes;
    stretch.Count(*first, 1);
    if (stretch.Suffices() && !is_spare && end - first <= shape.demand.max_nodes) {
      if (auto claim = Distribute(layout, shape, {first, end});
          claim && std::ssize(claim->nodes) == end - first)
        return claim;
    }
    stretch.Count(*first, -1);
  }
  return std::nullopt;
}

// The first position from `next` on whose node is in `only`, or else `tier_end`.
size_t NextAmong(const NodeMask& only, const NodePool& pool, size_t next, size_t tier_end) {
  while (next < tier_end && !only.Has(pool.nodes[next])) {
    const NodeIndex wanted = pool.tiers_ascend ? only.FirstFrom(pool.nodes[next]) : 0;
    // Nodes ascend by at least one, so the wanted one is no further on than its distance.
    const size_t reach = pool.tiers_ascend ? wanted - pool.nodes[next] : 1;
    const auto rest = std::span(pool.nodes).subspan(next + 1, std::min(reach, tier_end - next) - 1);
    next += 1 + static_cast<size_t>(std::ranges::lower_bound(rest, wanted) - rest.begin());
  }
  return next;
}

}  // namespace

// A job with a list of counts takes the largest that it wants and the offers allow, or else the
// smallest larger one that suffices.
std::optional<Claim> Distribute(const Layout& layout, const Shape& shape, Offers offers) {
  const std::vector<uint32_t>& counts = shape.demand.node_counts;
  if (counts.empty()) return DistributeInRange(layout, shape, std::move(offers));
  const auto end = std::ranges::upper_bound(counts, offers.size());
  if (end == counts.begin()) return std::nullopt;
  Shape fixed = shape;
  const auto place_on = [&](uint32_t count) {
    fixed.demand.min_nodes = fixed.demand.max_nodes = fixed.demand.wanted_nodes = count;
    return DistributeInRange(layout, fixed, offers);
  };
  const auto wanted = std::lower_bound(counts.begin(), end - 1, shape.demand.wanted_nodes);
  return place_on(
      *std::partition_point(wanted, end - 1, [&](uint32_t count) { return !place_on(count); }));
}

std::optional<Claim> Place(const Layout& layout, const Shape& shape, const NodePool& pool,
                           const NodeMask& only, FreeOn free) {
  const Demand& demand = shape.demand;
  Offers offers;
  // Counts the offers that could hold an equal part of the job. Once there are enough of them, no
  // later offer can improve the placement.
  uint32_t ample = 0;
  const bool by_switch = !layout.SwitchesOf(*shape.partition).empty();
  size_t next = 0;
  for (const size_t tier_end : pool.tier_ends) {
    for (; next < tier_end; ++next) {
      next = NextAmong(only, pool, next, tier_end);
      if (next == tier_end) break;
      auto offer = MakeOffer(layout, shape, pool.nodes[next], free);
      if (!offer) continue;
      const bool is_ample =
          int64_t{offer->most.task_groups} * demand.wanted_nodes >= demand.task_groups &&
          offer->most.job_gpus * demand.wanted_nodes >= demand.gpus_per_job;
      offers.push_back(*std::move(offer));
      if (is_ample && ++ample == demand.wanted_nodes && !demand.contiguous &&
          (!by_switch || (demand.wanted_nodes == 1 && demand.segment == 0))) {
        if (auto claim = Distribute(layout, shape, offers)) return claim;
      }
    }

    if (offers.size() < (tier_end == pool.nodes.size() ? demand.min_nodes : demand.wanted_nodes))
      continue;
    const auto place = demand.contiguous ? PlaceContiguous
                       : by_switch       ? PlaceByTopology
                                         : Distribute;
    if (auto claim = place(layout, shape, offers)) return claim;
  }
  return std::nullopt;
}

std::optional<Claim> Place(const Layout& layout, const Shape& shape, FreeOn free) {
  for (const NodePool& pool : shape.eligible->pools) {
    if (auto claim = Place(layout, shape, pool, pool.members, free)) return claim;
  }
  return std::nullopt;
}

}  // namespace weft
