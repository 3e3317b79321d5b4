// The part of Scheduler that keeps an interrupted job's healthy nodes, and replaces the others.
//
// Nothing is kept from one pass to the next. Jobs start only within a pass, and each pass begins
// here.

#include <algorithm>

#include "sched/placement/replacement.h"
#include "sched/scheduler.h"

namespace weft {

void Scheduler::Hold(Booking booking) {
  resources_.Take(booking.claim, booking.start, booking.end);
  booking.shape = nullptr;
  plan_->holds.push_back(std::move(booking));
}

void Scheduler::ReleaseHolds(size_t kept) {
  for (std::vector<Booking>& holds = plan_->holds; holds.size() > kept; holds.pop_back())
    resources_.Give(holds.back().claim, holds.back().start, holds.back().end);
}

bool Scheduler::StillFits(const Shape& shape, const NodeClaim& node_claim, Time from,
                          Time to) const {
  const auto suffices = [](int64_t need, int64_t has) { return need == 0 || need <= has; };
  const auto is_member = [&node_claim](const NodePool& pool) {
    return pool.members.Has(node_claim.node);
  };
  return std::ranges::any_of(shape.eligible->pools, is_member) &&
         !resources_.HasOtherUsers(shape, node_claim.node, from, to) &&
         std::ranges::equal(node_claim.amounts,
                            resources_.Least(node_claim.node, shape.entitlement(), from, to),
                            suffices);
}

std::optional<Booking> Scheduler::FindReplacement(const Turn& turn, const Resumer& resumer,
                                                  const NodeClaim& lost,
                                                  std::vector<NodeIndex> others) {
  const Time now = turn.context.now;
  std::ranges::sort(others);
  const Shape shape =
      ReplacementShape(*layout_, *resumer.choice->shape, lost, others, resumer.length);
  if (auto idle = resources_.PlaceNow(shape, now, {})) return idle;
  PartitionChoice choice = *resumer.choice;
  choice.shape = &shape;
  const auto rules_for = [&](JobId victim) {
    return running_jobs_.RulesFor(victim, resources_, shape, now);
  };
  const auto is_suspended = [&](JobId victim) {
    return rules_for(victim).mode == PreemptMode::kSuspend;
  };
  // A victim can be suspended only at the moment when the whole job starts.
  if (auto eviction = MayTryPreempt(choice)
                          ? running_jobs_.Evict(resources_, *layout_, choice, turn.rank, now, {})
                          : std::nullopt;
      eviction && std::ranges::none_of(eviction->victims, is_suspended)) {
    for (const JobId victim : eviction->victims)
      turn.context.preempt(victim, resumer.key.id, rules_for(victim));
    return std::move(eviction->booking);
  }
  return resources_.Earliest({&shape}, now + Duration(1), work_limit_);
}

void Scheduler::ReplaceInRunning(const Turn& turn, const Resumer& resumer) {
  std::vector<NodeIndex> others = resumer.held;
  for (const auto& [slot, lost] : resumer.lost) {
    std::optional<Booking> booking = FindReplacement(turn, resumer, lost, others);
    if (!booking) continue;
    const NodeClaim found = booking->claim.nodes.front();
    others.push_back(found.node);
    if (booking->start == turn.context.now) {
      turn.context.replace(resumer.key.id, slot, found);
      continue;
    }
    Time& ready = plan_->resumes[resumer.key.id];
    ready = std::max(ready, booking->start);
    Hold(*std::move(booking));
  }
}

void Scheduler::ResumePending(const Turn& turn, Resumer& resumer) {
  const Time now = turn.context.now;
  Shape shortened = *resumer.choice->shape;
  shortened.demand.time_limit = resumer.length;
  Booking whole{resumer.choice->shape, now, resources_.EndOf(shortened, now), resumer.kept,
                resumer.length};
  std::vector<NodeClaim>& nodes = whole.claim.nodes;
  std::erase_if(nodes, [&](const NodeClaim& each) {
    const bool fits = StillFits(shortened, each, now, whole.end);
    if (!fits) resumer.lost.push_back({.claim = each});
    return !fits;
  });
  // A node that is in service but not usable is expected back at any moment.
  bool is_ready = resources_.MayStart(shortened, now) &&
                  std::ranges::all_of(nodes, [this](const NodeClaim& each) {
                    return resources_.IsUsable(each.node);
                  });
  Time ready_at = now;
  const size_t holds_before = plan_->holds.size();
  Hold(whole);
  for (const Resumer::Lost& lost : resumer.lost) {
    std::vector<NodeIndex> others(nodes.size());
    std::ranges::transform(nodes, others.begin(), &NodeClaim::node);
    std::optional<Booking> booking = FindReplacement(turn, resumer, lost.claim, std::move(others));
    ready_at = std::max(ready_at, booking ? booking->start : kNever);
    nodes.push_back(booking ? booking->claim.nodes.front() : lost.claim);
    if (booking) Hold(*std::move(booking));
  }
  std::ranges::sort(nodes, {}, &NodeClaim::node);
  const auto as_found = [&whole](const Shape&, const ExcludedGres& excluded) {
    return excluded.empty() ? std::optional(whole) : std::nullopt;
  };
  std::optional<Breach> breach;
  is_ready = is_ready && ready_at == now &&
             turn.gate.Find(turn.job_class, *resumer.choice, as_found, breach);
  if (is_ready) {
    ReleaseHolds(holds_before);
    ++plan_->counts.started;
    return turn.context.start(resumer.key.id, whole, turn.rank.priority());
  }
  if (ready_at != kNever) plan_->resumes[resumer.key.id] = ready_at;
  turn.gate.CountBooking(*resumer.choice,
                         whole);  // Its owner's other jobs must not use up a limit meanwhile.
}

void Scheduler::ServeResumers(const Context& context, const PriorityContext& priorities,
                              LimitGate& gate) {
  // No job's replacement may be another's healthy node.
  const auto until = [&context](const Resumer& resumer) {
    return context.now + std::min(resumer.length, Shape::kPlanningHorizon);
  };
  for (const Resumer& resumer : context.resumers)
    PlannedSoFar().Take(resumer.kept, context.now, until(resumer));
  for (Resumer& resumer : context.resumers) {
    resources_.Give(resumer.kept, context.now, until(resumer));
    const QueueRank rank = resumer.choice->ranking.RankOf(resumer.key, priorities);
    const Turn turn{context, gate, *resumer.job_class, rank};
    switch (resumer.stage) {
      case Resumer::Stage::kStopping:
        Hold({nullptr, context.now, until(resumer), resumer.kept});
        break;
      case Resumer::Stage::kPending:
        ResumePending(turn, resumer);
        break;
      case Resumer::Stage::kRunning:
        ReplaceInRunning(turn, resumer);
        break;
    }
  }
}

}  // namespace weft
