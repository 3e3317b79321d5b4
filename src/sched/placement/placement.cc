#include "sched/placement/placement.h"

#include <algorithm>
#include <set>

#include "sched/placement/node_fit.h"

namespace weft {
namespace {

struct Offer {
  NodeIndex node;
  Portion most;
  Amounts free;
};
using Offers = std::vector<Offer>;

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

// Splits `total` so that part i is between `least` and most[i], either evenly or by filling each
// part in turn.
std::vector<int64_t> Divide(int64_t total, int64_t least, const std::vector<int64_t>& most,
                            bool evenly) {
  std::vector<int64_t> parts(most.size(), least);
  int64_t left = total - (least * std::ssize(most));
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
  return parts;
}

std::optional<Claim> Distribute(const Layout& layout, const Shape& shape, Offers offers) {
  const Demand& demand = shape.demand;
  std::vector<const Offer*> chosen = Select(shape, offers);
  if (chosen.empty()) return std::nullopt;
  std::ranges::sort(chosen, {}, &Offer::node);
  std::vector<int64_t> most_task_groups;
  std::vector<int64_t> most_gpus;
  for (const Offer* offer : chosen) {
    most_task_groups.push_back(offer->most.task_groups);
    most_gpus.push_back(offer->most.job_gpus);
  }
  const Portion least = SmallestPortion(demand);
  const auto task_groups = Divide(demand.task_groups, least.task_groups, most_task_groups,
                                  demand.exclusive || demand.overcommit || demand.spread);
  const auto gpus = Divide(demand.gpus_per_job, least.job_gpus, most_gpus, true);
  Claim claim{.nodes = std::vector<NodeClaim>(chosen.size()),
              .licenses = shape.licenses,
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

Offers Below(const Switch& top, const Offers& offers) {
  Offers below;
  std::ranges::copy_if(offers, std::back_inserter(below), [&top](const Offer& offer) {
    return std::ranges::binary_search(top.nodes, offer.node);
  });
  return below;
}

using TryOffers = absl::FunctionRef<std::optional<Claim>(Offers)>;

// Takes leaf switches from the largest offer down, but finishes with the smallest leaf that
// completes the job.
std::optional<Claim> PlaceOnFewestLeaves(const Layout& layout, const Offers& offers,
                                         TryOffers try_offers) {
  std::vector<Offers> leaves;
  std::set<NodeIndex> seen;
  for (const Switch& leaf : layout.cluster().switches) {
    Offers own = leaf.level == 0 ? Below(leaf, offers) : Offers();
    std::erase_if(own, [&seen](const Offer& offer) { return !seen.insert(offer.node).second; });
    if (!own.empty()) leaves.push_back(std::move(own));
  }
  std::ranges::stable_sort(leaves, {}, [](const Offers& leaf) {
    int64_t room = 0;
    for (const Offer& offer : leaf) room += offer.most.task_groups + offer.most.job_gpus;
    return room;
  });
  for (Offers taken; !leaves.empty(); leaves.pop_back()) {
    for (const Offers& last : leaves) {
      Offers together = taken;
      together.insert(together.end(), last.begin(), last.end());
      if (auto claim = try_offers(std::move(together))) return claim;
    }
    taken.insert(taken.end(), leaves.back().begin(), leaves.back().end());
  }
  return std::nullopt;
}

// Places the job under the lowest switch that can hold it, and among those under the one with the
// fewest nodes on offer.
std::optional<Claim> PlaceBySwitch(const Layout& layout, const Shape& shape, Offers offers) {
  std::optional<Claim> anywhere = Distribute(layout, shape, offers);
  if (!anywhere || anywhere->nodes.size() == 1) return anywhere;
  size_t widest = 0;
  for (const Switch& each : layout.cluster().switches) {
    widest = std::max<size_t>(widest, std::ranges::count_if(offers, [&each](const Offer& offer) {
                                return std::ranges::binary_search(each.nodes, offer.node);
                              }));
  }
  for (const size_t least :
       {std::min<size_t>(widest, shape.demand.wanted_nodes), size_t{shape.demand.min_nodes}}) {
    const auto try_offers = [&](Offers some) {
      return some.size() < least ? std::nullopt : Distribute(layout, shape, std::move(some));
    };
    const Switch* best = nullptr;
    Offers best_offers;
    for (const Switch& each : layout.cluster().switches) {
      if (best != nullptr && each.level > best->level) break;
      Offers below = Below(each, offers);
      if ((best != nullptr && below.size() >= best_offers.size()) || !try_offers(below)) continue;
      best = &each;
      best_offers = std::move(below);
    }
    if (best != nullptr) return PlaceOnFewestLeaves(layout, best_offers, try_offers);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Claim> Place(const Layout& layout, const Shape& shape, const NodePool& pool,
                           const NodeMask& only, FreeOn free) {
  const Demand& demand = shape.demand;
  Offers offers;
  // Counts the offers that could hold an equal part of the job. Once there are enough of them, no
  // later offer can improve the placement.
  uint32_t ample = 0;
  const bool by_switch = !layout.cluster().switches.empty();
  size_t next = 0;
  for (const size_t tier_end : pool.tier_ends) {
    for (; next < tier_end; ++next) {
      if (!only.Has(pool.nodes[next])) continue;
      auto offer = MakeOffer(layout, shape, pool.nodes[next], free);
      if (!offer) continue;
      const bool is_ample =
          int64_t{offer->most.task_groups} * demand.wanted_nodes >= demand.task_groups &&
          offer->most.job_gpus * demand.wanted_nodes >= demand.gpus_per_job;
      offers.push_back(*std::move(offer));
      if (is_ample && ++ample == demand.wanted_nodes && !demand.contiguous &&
          (!by_switch || demand.wanted_nodes == 1)) {
        if (auto claim = Distribute(layout, shape, offers)) return claim;
      }
    }

    if (offers.size() < (tier_end == pool.nodes.size() ? demand.min_nodes : demand.wanted_nodes))
      continue;
    const auto place = demand.contiguous ? PlaceContiguous : by_switch ? PlaceBySwitch : Distribute;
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
