#include "sched/scheduler.h"

#include <algorithm>
#include <tuple>

namespace weft {
namespace {

// Each class that a limit holds back is visited, for its reason, only among so many.
constexpr int kExplainedPerPass = 1024;

// The work that each lane may still use after a pass has spent its budget. It lets a partition's
// first job start or book even when the jobs of other partitions before it are costly.
class LaneAllowances {
 public:
  LaneAllowances(int64_t total, const std::set<Lane>& blocked) : total_(total), blocked_(blocked) {}

  bool AllowVisit(const Choices& choices, size_t lanes) {
    return std::ranges::any_of(choices, [&](const PartitionChoice* choice) {
      return !blocked_.contains(LaneOf(choice)) &&
             spent_[LaneOf(choice)] <= total_ / static_cast<int64_t>(lanes);
    });
  }
  void Charge(const Choices& choices, int64_t work) {
    for (const PartitionChoice* choice : choices) spent_[LaneOf(choice)] += work;
  }

 private:
  int64_t total_;
  const std::set<Lane>& blocked_;
  std::map<Lane, int64_t> spent_;
};

}  // namespace

std::vector<NodeIndex> PlannedStart::Nodes() const {
  std::vector<NodeIndex> nodes(claim.shares.size());
  std::ranges::transform(claim.shares, nodes.begin(), &Share::node);
  return nodes;
}

Scheduler::Scheduler(std::shared_ptr<const Layout> layout, std::vector<Fence> fences)
    : layout_(layout), ledger_(std::move(layout), std::move(fences)) {}

void Scheduler::SetUsable(NodeIndex node, bool usable) {
  ledger_.SetUsable(node, usable);
  dirty_ = true;
}

void Scheduler::MoveFences(std::vector<Fence> fences) {
  Ledger next(layout_, std::move(fences));
  for (NodeIndex node = 0; node < layout_->cluster().nodes.size(); ++node)
    next.SetUsable(node, ledger_.IsUsable(node));
  occupants_.EnterAll(next);
  ledger_ = std::move(next);
  plan_is_booked_ = false;
  dirty_ = true;
}

void Scheduler::Occupy(JobId id, Occupant occupant) {
  occupants_.Add(id, std::move(occupant), ledger_);
  dirty_ = true;
}

void Scheduler::Release(JobId id) {
  occupants_.Remove(id, ledger_);
  dirty_ = true;
}

void Scheduler::Unreserve(JobId id) {
  if (const auto planned = plan_->starts.extract(id))
    ledger_.Give(planned.mapped().claim, planned.mapped().start, planned.mapped().end);
}

void Scheduler::BeginPass(const Context& context) {
  if (std::exchange(plan_is_booked_, true)) {
    for (const auto& [id, planned] : plan_->starts)
      ledger_.Give(planned.claim, planned.start, planned.end);
  }
  plan_ = std::make_shared<Plan>();
  blocked_lanes_.clear();
  no_room_now_.erase(no_room_now_.begin(), no_room_now_.end());  // Keeps the capacity.

  no_victims_.clear();
  dirty_ = false;
  occupants_.ExtendOverdue(context.now, ledger_);
  work_limit_ = ledger_.work() + context.budgets.reserve_work;
  starts_left_ = context.budgets.starts;
}

bool Scheduler::HasWaitedLong(const Turn& turn) const {
  return turn.context.waited(turn.place.key().id) >= layout_->cluster().settings.limit_patience;
}

void Scheduler::Start(const Turn& turn, const Booking& booking) {
  Unreserve(turn.place.key().id);
  --starts_left_;
  turn.context.start(turn.place.key().id, booking, turn.place.priority());
}

void Scheduler::Reserve(const Turn& turn, Booking booking, bool first) {
  Unreserve(turn.place.key().id);
  for (const PartitionChoice* choice : turn.open) blocked_lanes_.insert(LaneOf(choice));
  if (layout_->cluster().settings.reserves_whole_nodes) {
    for (Share& share : booking.claim.shares) share.amounts = layout_->node(share.node).capacity;
  }
  ledger_.Take(booking.claim, booking.start, booking.end);
  plan_->starts[turn.place.key().id] = {booking.start, booking.end, std::move(booking.claim),
                                        turn.place, first};
}

bool Scheduler::MayTryStart(const PartitionChoice& choice) const {
  return !no_room_now_.contains(choice.shape) &&
         (layout_->cluster().settings.backfill || !blocked_lanes_.contains(LaneOf(&choice)));
}

bool Scheduler::MayTryPreempt(const PartitionChoice& choice) const {
  return choice.standing->may_preempt && occupants_.AnyPreemptible() &&
         !no_victims_.contains({choice.shape, choice.standing->qos});
}

bool Scheduler::DepthIsReached() const {
  return plan_->starts.size() >= layout_->cluster().settings.reservation_depth;
}

bool Scheduler::IsSettled(const PartitionChoice& choice) const {
  return !MayTryStart(choice) && !MayTryPreempt(choice) &&
         ((DepthIsReached() && blocked_lanes_.contains(LaneOf(&choice))) ||
          plan_->roomless.contains(choice.shape));
}

bool Scheduler::AllIsSettled() {
  return DepthIsReached() && blocked_lanes_.size() == line_.lanes() &&
         !occupants_.AnyPreemptible() &&
         (!layout_->cluster().settings.backfill || !ledger_.AnyCpuFreeNow());
}

bool Scheduler::TryStart(Turn& turn) {
  for (const PartitionChoice* choice : turn.open) {
    if (!MayTryStart(*choice)) continue;
    const auto search = [&](const Bars& bars) {
      auto booking = ledger_.PlaceNow(*choice->shape, turn.context.now, bars);
      if (!booking && bars.empty()) no_room_now_.insert(choice->shape);
      return booking;
    };
    if (const auto booking = turn.gate.Find(turn.job_class, *choice, search, turn.breach)) {
      Start(turn, *booking);
      return true;
    }
  }
  return false;
}

std::optional<Scheduler::Next> Scheduler::TryPreempt(Turn& turn) {
  const Time now = turn.context.now;
  for (const PartitionChoice* choice : turn.open) {
    if (!MayTryPreempt(*choice)) continue;
    std::vector<JobId> victims;
    const auto search = [&](const Bars& bars) -> std::optional<Booking> {
      auto eviction = occupants_.Evict(ledger_, *layout_, *choice, turn.place, now, bars);
      if (!eviction && bars.empty()) no_victims_.emplace(choice->shape, choice->standing->qos);
      if (!eviction) return std::nullopt;
      victims = std::move(eviction->victims);
      return std::move(eviction->booking);
    };
    std::optional<Booking> booking = turn.gate.Find(turn.job_class, *choice, search, turn.breach);
    if (!booking) continue;
    for (const JobId victim : victims) {
      // Nothing is suspended until the job can start at once.
      const Occupant& other = occupants_.at(victim);
      if (other.standing->preemptibility.mode != PreemptMode::kSuspend ||
          (other.stage == Occupant::Stage::kRunning && booking->start == now))
        turn.context.preempt(victim, turn.place.key().id);
    }
    if (booking->start == now) {
      Start(turn, *booking);
      return Next::kStarted;
    }
    if (!victims.empty()) PutFirst(&turn.job_class, turn.place.key());
    turn.gate.Promise(*choice, *booking);
    Reserve(turn, *std::move(booking), true);
    return Next::kNextJob;
  }
  return std::nullopt;
}

bool Scheduler::TryReserve(Turn& turn) {
  const bool first = std::ranges::any_of(turn.open, [this](const PartitionChoice* choice) {
    return !blocked_lanes_.contains(LaneOf(choice));
  });
  if (!first && DepthIsReached()) return false;
  std::optional<Booking> best;
  for (const PartitionChoice* choice : turn.open) {
    if (choice->standing->no_reserve || plan_->roomless.contains(choice->shape)) continue;
    const auto search = [&](const Bars& bars) {
      auto booking =
          ledger_.Earliest({choice->shape}, turn.context.now + Duration(1), work_limit_, bars);
      if (!booking && bars.empty())
        plan_->roomless.insert(choice->shape);  // Nodes are out of service.
      return booking;
    };
    auto booking = turn.gate.Find(turn.job_class, *choice, search, turn.breach);
    if (booking && (!best || booking->start < best->start)) best = std::move(booking);
  }
  if (!best) return false;
  if (HasWaitedLong(turn)) turn.gate.Promise(turn.job_class.ChoiceOf(best->shape), *best);
  Reserve(turn, *std::move(best), first);
  return true;
}

Scheduler::Next Scheduler::Visit(Turn turn, const Choices& choices) {
  // In other partitions, or ahead of its turn.
  const bool booked = plan_->starts.contains(turn.place.key().id);
  if (booked && line_.IsFirst(turn.place.key())) return Next::kNextJob;
  for (const PartitionChoice* choice : choices) {
    const std::optional<Breach> breach = turn.gate.Check(*choice);
    if (!breach) turn.open.push_back(choice);
    if (!turn.breach) turn.breach = breach;
  }
  if (TryStart(turn)) return Next::kStarted;
  if (const std::optional<Next> next = TryPreempt(turn)) return *next;
  if (booked || (!turn.open.empty() && TryReserve(turn))) return Next::kNextJob;
  if (turn.breach) {
    plan_->limited.emplace(&turn.job_class, *turn.breach);
    if (HasWaitedLong(turn)) turn.gate.Close(*turn.breach);
  }
  return Next::kNextClass;
}

void Scheduler::Skim(const Context& context, const Prospect& prospect, LimitGate& gate,
                     const LinePlace& reached) {
  const int64_t stop_at = ledger_.work() + context.budgets.skim_work;
  int visits = 0;
  const auto visit = [&](const JobClass& job_class, const Choices& choices,
                         const LinePlace& place) {
    ++visits;
    Turn turn{context, gate, job_class, place};
    std::ranges::copy_if(choices, std::back_inserter(turn.open),
                         [&gate](const PartitionChoice* choice) { return !gate.Check(*choice); });
    if (TryStart(turn)) return starts_left_ > 0 ? Line::Next::kJob : Line::Next::kStop;
    return std::ranges::any_of(
               choices, [this](const PartitionChoice* choice) { return MayTryStart(*choice); })
               ? Line::Next::kClass
               : Line::Next::kGroup;
  };
  do {
    line_.SkimNextGroup(prospect, reached, visit);
  } while (--unskimmed_ > 0 && starts_left_ > 0 && ledger_.work() < stop_at &&
           visits < context.budgets.skim_visits);
}

std::optional<LinePlace> Scheduler::WalkInOrder(const Context& context, const Prospect& prospect,
                                                LimitGate& gate) {
  const PassBudgets& budgets = context.budgets;
  const int64_t budget_ends = ledger_.work() + budgets.ordered_work;
  LaneAllowances allowances(budgets.reserve_work, blocked_lanes_);
  int visits = 0;
  std::optional<LinePlace> reached;
  line_.Walk(prospect, [&](const JobClass& job_class, const Choices& choices,
                           const LinePlace& place) {
    if (reached && !allowances.AllowVisit(choices, line_.lanes())) {
      return blocked_lanes_.size() == line_.lanes() || ++visits >= budgets.most_ordered_visits
                 ? Line::Next::kStop
                 : Line::Next::kSkimGroup;
    }
    const int64_t work_before = ledger_.work();
    const Next next = Visit({context, gate, job_class, place}, choices);
    if (starts_left_ == 0) return Line::Next::kStop;
    if (reached) allowances.Charge(choices, ledger_.work() - work_before);
    if (!reached && ledger_.work() >= budget_ends) reached = place;
    if (next != Next::kNextClass) return Line::Next::kJob;
    const bool explains = ++visits < kExplainedPerPass && line_.has_limits();
    if (!explains && AllIsSettled()) {
      reached.reset();
      return Line::Next::kStop;
    }
    if (visits >= (blocked_lanes_.size() == line_.lanes() && DepthIsReached()
                       ? budgets.ordered_visits
                       : budgets.most_ordered_visits)) {
      reached = reached.value_or(place);
      return Line::Next::kStop;
    }
    const bool settled = std::ranges::all_of(
        choices, [this](const PartitionChoice* choice) { return IsSettled(*choice); });
    return settled && !(explains && HasLimits(choices)) ? Line::Next::kGroup : Line::Next::kClass;
  });
  return reached;
}

void Scheduler::Pass(const Context& context) {
  const bool changed = dirty_;
  BeginPass(context);
  LimitGate gate(*layout_, context.tallies, context.usage, context.now);
  const Prospect prospect{layout_->cluster().settings.priority, context.shares, context.run_times,
                          context.now};
  const std::optional<LinePlace> reached = WalkInOrder(context, prospect, gate);
  if (changed || !reached) unskimmed_ = reached ? line_.groups() : 0;
  if (unskimmed_ > 0 && starts_left_ > 0) Skim(context, prospect, gate, *reached);
}

}  // namespace weft
