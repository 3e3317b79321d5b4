#include "sched/last_plan.h"

#include <algorithm>
#include <utility>

namespace weft {

void LastPlan::Room::Add(NodeIndex node, Time time) {
  constexpr size_t kMostNodes = 256;  // Past this, a whole search is quicker than a look at each.
  is_unknown |= until.size() >= kMostNodes;
  if (!is_unknown) until[node] = std::max(until[node], time);
}

void LastPlan::Room::Add(const Claim& claim, Time time) {
  for (const NodeClaim& node_claim : claim.nodes) Add(node_claim.node, time);
  for (const NodeIndex node : claim.leaf_nodes) Add(node, time);
}

void LastPlan::NoteRoom(const Claim& claim, Time until) {
  room_.Add(claim, until);
  next_room_.Add(claim, until);
}

void LastPlan::NoteRoom(NodeIndex node, Time until) {
  room_.Add(node, until);
  next_room_.Add(node, until);
}

void LastPlan::BeginPass(std::shared_ptr<const Plan> last, bool is_booked,
                         ResourcePlan& resources) {
  plan_ = std::move(last);
  reached_ = 0;
  kept_.clear();
  room_ = std::exchange(next_room_, {});
  for (const Booking& hold : plan_->holds) {
    if (is_booked) resources.Give(hold.claim, hold.start, hold.end);
    room_.Add(hold.claim, hold.end);
  }
  standing_ = is_booked ? std::ssize(plan_->order) : 0;
  if (std::exchange(has_losses_, false) || room_.is_unknown || !room_.until.empty())
    Unbook(resources);
}

void LastPlan::Unbook(ResourcePlan& resources) {
  for (; standing_ > 0; --standing_) {
    const PlannedStart& planned = plan_->starts.at(plan_->order.end()[-standing_]);
    resources.Give(planned.claim, planned.start, planned.end);
  }
}

void LastPlan::Book(JobId id, const Booking& booking, ResourcePlan& resources) {
  const auto is_same = [](const NodeClaim& a, const NodeClaim& b) {
    return a.node == b.node && a.amounts == b.amounts;
  };
  const auto last = plan_->starts.find(id);
  if (last != plan_->starts.end() && last->second.start == booking.start &&
      last->second.end == booking.end &&
      std::ranges::equal(last->second.claim.nodes, booking.claim.nodes, is_same))
    kept_.insert(id);
  // Any other booking is the result of a search, before which nothing was left standing.
  if (Stands(id)) {
    --standing_;
  } else {
    resources.Take(booking.claim, booking.start, booking.end);
  }
}

LastPlan::Hint LastPlan::HintFor(JobId id, const Shape& shape, Time now, ResourcePlan& resources) {
  const auto last = plan_->starts.find(id);
  if (last == plan_->starts.end() || last->second.earliest_of != &shape ||
      last->second.start <= now || !shape.licenses.empty() || shape.demand.exclusive_leaves)
    return {};
  if (!Stands(id)) Unbook(resources);
  const auto position =
      static_cast<size_t>(std::ranges::find(plan_->order, id) - plan_->order.begin());
  for (; reached_ < position; ++reached_) {
    if (kept_.contains(plan_->order[reached_])) continue;
    const PlannedStart& earlier = plan_->starts.at(plan_->order[reached_]);
    room_.Add(earlier.claim, earlier.end);
  }
  if (room_.is_unknown) return {};
  const Time planned = last->second.start;
  Window chance{planned, now};
  const Portion least = SmallestPortion(shape);
  for (const auto& [node, until] : room_.until) {
    const Time before = std::min(until, planned);
    if (const Time first = resources.NextChance(shape, least, node, now, before); first < before)
      chance = {std::min(chance.start, first), std::max(chance.end, before)};
  }
  return {chance, &last->second};
}

}  // namespace weft
