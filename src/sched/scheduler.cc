#include "sched/scheduler.h"

#include <algorithm>
#include <tuple>

namespace weft {
namespace {

// Among the first so many blocked classes, a pass visits each that has limits just to record its
// reason.
constexpr int kExplainedPerPass = 1024;

// The work that each partition queue may still use after a pass has spent its budget. It lets a
// partition's first job start or book even when the jobs of other partitions before it are costly.
class WorkAllowances {
 public:
  WorkAllowances(int64_t total, const std::set<PartitionQueue>& blocked)
      : total_(total), blocked_(blocked) {}

  bool AllowVisit(const Choices& choices, size_t partition_queues) {
    return std::ranges::any_of(choices, [&](const PartitionChoice* choice) {
      return !blocked_.contains(PartitionQueueOf(choice)) &&
             spent_[PartitionQueueOf(choice)] <= total_ / static_cast<int64_t>(partition_queues);
    });
  }
  void Charge(const Choices& choices, int64_t work) {
    for (const PartitionChoice* choice : choices) spent_[PartitionQueueOf(choice)] += work;
  }

 private:
  int64_t total_;
  const std::set<PartitionQueue>& blocked_;
  std::map<PartitionQueue, int64_t> spent_;
};

}  // namespace

std::vector<NodeIndex> PlannedStart::Nodes() const {
  std::vector<NodeIndex> nodes(claim.nodes.size());
  std::ranges::transform(claim.nodes, nodes.begin(), &NodeClaim::node);
  return nodes;
}

Scheduler::Scheduler(std::shared_ptr<const Layout> layout, std::vector<ReservationWindows> windows)
    : layout_(layout), resources_(std::move(layout), std::move(windows)) {}

void Scheduler::SetUsable(NodeIndex node, bool usable, bool needs_boot, Time repaired_at) {
  resources_.SetUsable(node, usable);
  resources_.SetRepairTime(node, repaired_at);
  resources_.SetNeedsBoot(node, needs_boot);
  last_plan_.Forget();
  dirty_ = true;
}

void Scheduler::ResetResourcePlan(std::shared_ptr<const Layout> layout,
                                  std::vector<ReservationWindows> windows) {
  layout_ = std::move(layout);
  ResourcePlan next(layout_, std::move(windows));
  for (NodeIndex node = 0; node < layout_->cluster().nodes.size(); ++node) {
    next.SetUsable(node, resources_.IsUsable(node));
    next.SetNeedsBoot(node, resources_.NeedsBoot(node));
    next.SetRepairTime(node, resources_.RepairTime(node));
  }
  running_jobs_.AddAllTo(next);
  resources_ = std::move(next);
  plan_is_booked_ = false;
  last_plan_.Forget();
  dirty_ = true;
}

void Scheduler::Renumber(std::shared_ptr<const Layout> layout,
                         std::vector<ReservationWindows> windows) {
  layout_ = std::move(layout);
  resources_ = ResourcePlan(layout_, std::move(windows));
  plan_ = std::make_shared<Plan>();
  last_plan_.Forget();
  dirty_ = true;
}

void Scheduler::AddRunning(JobId id, RunningJob running) {
  if (running.until > room_until_) last_plan_.NoteLoss();
  running_jobs_.Add(id, std::move(running), resources_);
  dirty_ = true;
}

void Scheduler::Release(JobId id) {
  last_plan_.NoteRoom(running_jobs_.at(id).claim, running_jobs_.at(id).until);
  running_jobs_.Remove(id, resources_);
  dirty_ = true;
}

void Scheduler::CancelBooking(JobId id) {
  const auto planned = plan_->starts.extract(id);
  if (!planned) return;
  resources_.Give(planned.mapped().claim, planned.mapped().start, planned.mapped().end);
  std::erase(plan_->order, id);
  last_plan_.Forget();
}

void Scheduler::BeginPass(const Context& context) {
  if (running_jobs_.ExtendOverdue(context.now, resources_)) last_plan_.NoteLoss();
  last_plan_.BeginPass(std::exchange(plan_, std::make_shared<Plan>()),
                       std::exchange(plan_is_booked_, true), resources_);
  blocked_queues_.clear();
  no_room_now_.erase(no_room_now_.begin(), no_room_now_.end());  // Keeps the capacity.

  no_victims_.clear();
  dirty_ = false;
  work_limit_ = resources_.work() + context.budgets.reserve_work;
  starts_left_ = context.budgets.starts;
}

bool Scheduler::HasWaitedLong(const Turn& turn) const {
  return turn.context.waited(turn.rank.key().id) >= layout_->cluster().settings.limit_patience;
}

void Scheduler::Start(const Turn& turn, Booking booking) {
  CancelBooking(turn.rank.key().id);
  --starts_left_;
  ++plan_->counts.started;
  booking.is_backfill =
      blocked_queues_.contains(PartitionQueueOf(&turn.job_class.ChoiceOf(booking.shape)));
  if (booking.is_backfill) ++plan_->counts.backfilled;
  room_until_ = booking.end;
  turn.context.start(turn.rank.key().id, booking, turn.rank.priority());
  room_until_ = kNoTime;
}

void Scheduler::Book(const Turn& turn, Booking booking, bool first) {
  CancelBooking(turn.rank.key().id);
  for (const PartitionChoice* choice : turn.open) blocked_queues_.insert(PartitionQueueOf(choice));
  if (layout_->cluster().settings.reserves_whole_nodes) {
    for (NodeClaim& node_claim : booking.claim.nodes)
      node_claim.amounts = layout_->node(node_claim.node).capacity;
  }
  last_plan_.Book(turn.rank.key().id, booking, resources_);
  plan_->order.push_back(turn.rank.key().id);
  plan_->starts[turn.rank.key().id] = {booking.start, booking.end, std::move(booking.claim),
                                       turn.rank, first};
}

bool Scheduler::MayTryStart(const PartitionChoice& choice) const {
  return !no_room_now_.contains(choice.shape) &&
         (layout_->cluster().settings.backfill ||
          !blocked_queues_.contains(PartitionQueueOf(&choice)));
}

bool Scheduler::MayTryPreempt(const PartitionChoice& choice) const {
  return ((choice.effective->may_preempt && running_jobs_.AnyPreemptible()) ||
          (choice.shape->reservation_id != 0 && MayHaveGuests())) &&
         !no_victims_.contains({choice.shape, choice.effective->qos});
}

bool Scheduler::DepthIsReached() const {
  return plan_->starts.size() >= layout_->cluster().settings.reservation_depth;
}

bool Scheduler::IsSettled(const PartitionChoice& choice) const {
  return !MayTryStart(choice) && !MayTryPreempt(choice) &&
         ((DepthIsReached() && blocked_queues_.contains(PartitionQueueOf(&choice))) ||
          plan_->roomless.contains(choice.shape));
}

bool Scheduler::AllIsSettled() {
  return DepthIsReached() && blocked_queues_.size() == queue_.partition_queues() &&
         !running_jobs_.AnyPreemptible() && !MayHaveGuests() &&
         (!layout_->cluster().settings.backfill || !resources_.AnyCpuFreeNow());
}

// A job with --time-min that does not fit for its whole limit gets the most minutes that do.
std::optional<Booking> Scheduler::PlaceNow(const Shape& shape, Time now,
                                           const ExcludedGres& excluded) {
  std::optional<Booking> best = PlannedSoFar().PlaceNow(shape, now, excluded);
  if (best || shape.demand.least_time == Duration()) return best;
  using std::chrono::minutes;
  Shape shorter = shape;
  Duration& limit = shorter.demand.time_limit = shape.demand.least_time;
  for (Duration too_long = shape.PlannedLength(); limit < too_long;) {
    if (auto booking = resources_.PlaceNow(shorter, now, excluded)) {
      best = {&shape, now, booking->end, std::move(booking->claim), limit};
    } else {
      too_long = limit;
    }
    if (!best) break;
    const Duration fits = best->shortened_limit;
    limit = fits + std::max(std::chrono::floor<minutes>((too_long - fits) / 2), minutes(1));
  }
  return best;
}

LastPlan::Hint Scheduler::HintFor(Turn& turn, const Shape& shape) {
  if (!turn.hint || turn.hint->first != &shape)
    turn.hint.emplace(&shape,
                      last_plan_.HintFor(turn.rank.key().id, shape, turn.context.now, resources_));
  return turn.hint->second;
}

bool Scheduler::TryStart(Turn& turn) {
  for (const PartitionChoice* choice : turn.open) {
    if (!MayTryStart(*choice)) continue;
    if (choice->shape->demand.least_time == Duration() &&
        HintFor(turn, *choice->shape).RulesOut(turn.context.now)) {
      no_room_now_.insert(choice->shape);
      continue;
    }
    const auto search = [&](const Shape& shape, const ExcludedGres& excluded) {
      auto booking = PlaceNow(shape, turn.context.now, excluded);
      if (!booking && excluded.empty() && &shape == choice->shape)
        no_room_now_.insert(choice->shape);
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
    // The victims of the latest search that has found each count of nodes.
    std::map<size_t, std::vector<JobId>> victims_by_nodes;
    const auto search = [&](const Shape& shape,
                            const ExcludedGres& excluded) -> std::optional<Booking> {
      PartitionChoice tried = *choice;
      tried.shape = &shape;
      auto eviction =
          running_jobs_.Evict(PlannedSoFar(), *layout_, tried, turn.rank, now, excluded);
      if (!eviction && excluded.empty() && &shape == choice->shape)
        no_victims_.emplace(choice->shape, choice->effective->qos);
      if (!eviction) return std::nullopt;
      victims_by_nodes[eviction->booking.claim.nodes.size()] = std::move(eviction->victims);
      return std::move(eviction->booking);
    };
    std::optional<Booking> booking = turn.gate.Find(turn.job_class, *choice, search, turn.breach);
    if (!booking) continue;
    const std::vector<JobId>& victims = victims_by_nodes[booking->claim.nodes.size()];
    for (const JobId victim : victims) {
      // Nothing is suspended until the job can start at once.
      const Preemptibility rules = running_jobs_.RulesFor(victim, resources_, *choice->shape, now);
      if (rules.mode != PreemptMode::kSuspend ||
          (running_jobs_.at(victim).stage == RunningJob::Stage::kRunning && booking->start == now))
        turn.context.preempt(victim, turn.rank.key().id, rules);
    }
    if (booking->start == now) {
      Start(turn, *booking);
      return Next::kStarted;
    }
    if (!victims.empty()) PutFirst(&turn.job_class, turn.rank.key());
    turn.gate.CountBooking(*choice, *booking);
    Book(turn, *std::move(booking), true);
    return Next::kNextJob;
  }
  return std::nullopt;
}

std::optional<Booking> Scheduler::EarliestStart(Turn& turn, const Shape& shape) {
  const Time now = turn.context.now;
  const Time from = no_room_now_.contains(&shape) ? now + Duration(1) : now;
  const auto [chance, last] = HintFor(turn, shape);
  if (last != nullptr && last_plan_.Stands(turn.rank.key().id))
    return Booking{&shape, last->start, last->end, last->claim};
  if (last == nullptr) return PlannedSoFar().Earliest({&shape}, from, work_limit_);
  if (auto earlier =
          resources_.EarliestWithin(shape, {std::max(from, chance.start), chance.end}, work_limit_))
    return earlier;
  const auto still_fits = [&, last = last](const NodeClaim& each) {
    return StillFits(shape, each, last->start, last->end);
  };
  if (std::ranges::all_of(last->claim.nodes, still_fits))
    return Booking{&shape, last->start, last->end, last->claim};
  return resources_.Earliest({&shape}, last->start, work_limit_);
}

bool Scheduler::TryBook(Turn& turn) {
  const bool first = std::ranges::any_of(turn.open, [this](const PartitionChoice* choice) {
    return !blocked_queues_.contains(PartitionQueueOf(choice));
  });
  if (!first && DepthIsReached()) return false;
  std::optional<Booking> best;
  bool is_narrowed = false;  // Something other than room has restricted the search.
  for (const PartitionChoice* choice : turn.open) {
    if (choice->effective->no_reserve ||
        turn.rank.priority() < choice->effective->min_planned_priority ||
        plan_->roomless.contains(choice->shape))
      continue;
    const auto search = [&](const Shape& shape, const ExcludedGres& excluded) {
      if (excluded.empty() && &shape == choice->shape) {
        auto booking = EarliestStart(turn, shape);
        if (!booking) plan_->roomless.insert(choice->shape);  // Nodes are out of service.
        if (!booking || booking->start > turn.context.now) return booking;
      }
      is_narrowed = true;
      return PlannedSoFar().Earliest({&shape}, turn.context.now + Duration(1), work_limit_,
                                     excluded);
    };
    auto booking = turn.gate.Find(turn.job_class, *choice, search, turn.breach);
    if (booking && (!best || booking->start < best->start)) best = std::move(booking);
  }
  if (!best) return false;
  if (HasWaitedLong(turn)) turn.gate.CountBooking(turn.job_class.ChoiceOf(best->shape), *best);
  const Shape* shape = best->shape;
  Book(turn, *std::move(best), first);
  if (!is_narrowed && resources_.work() <= work_limit_)
    plan_->starts.at(turn.rank.key().id).earliest_of = shape;
  return true;
}

Scheduler::Next Scheduler::Visit(Turn turn, const Choices& choices) {
  ++plan_->counts.visited;
  if (turn.job_class.key.het_leader != kNoJob) return VisitHetJob(turn, /*may_book=*/true);
  // The job may be booked already: in another partition, or at the front of the queue as a
  // preemptor.
  const bool booked = plan_->starts.contains(turn.rank.key().id);
  if (booked && queue_.IsFirst(turn.rank.key())) return Next::kNextJob;
  for (const PartitionChoice* choice : choices) {
    const std::optional<Breach> breach = turn.gate.Check(*choice);
    if (!breach) turn.open.push_back(choice);
    if (!turn.breach) turn.breach = breach;
  }
  if (TryStart(turn)) return Next::kStarted;
  if (const std::optional<Next> next = TryPreempt(turn)) return *next;
  if (booked || (!turn.open.empty() && TryBook(turn))) return Next::kNextJob;
  if (turn.breach) {
    plan_->limited.emplace(&turn.job_class, *turn.breach);
    if (HasWaitedLong(turn)) turn.gate.BlockOthers(*turn.breach);
  }
  return Next::kNextClass;
}

void Scheduler::Skim(const Context& context, const PriorityContext& priorities, LimitGate& gate,
                     const QueueRank& reached) {
  const int64_t stop_at = resources_.work() + context.budgets.skim_work;
  int visits = 0;
  const auto visit = [&](const JobClass& job_class, const Choices& choices, const QueueRank& rank) {
    ++visits;
    ++plan_->counts.visited;
    Turn turn{context, gate, job_class, rank};
    std::ranges::copy_if(choices, std::back_inserter(turn.open),
                         [&gate](const PartitionChoice* choice) { return !gate.Check(*choice); });
    if (job_class.key.het_leader != kNoJob ? VisitHetJob(turn, /*may_book=*/false) == Next::kStarted
                                           : TryStart(turn))
      return starts_left_ > 0 ? JobQueue::Next::kJob : JobQueue::Next::kStop;
    return std::ranges::any_of(
               choices, [this](const PartitionChoice* choice) { return MayTryStart(*choice); })
               ? JobQueue::Next::kClass
               : JobQueue::Next::kGroup;
  };
  do {
    queue_.SkimNextGroup(priorities, reached, visit);
  } while (--unskimmed_ > 0 && starts_left_ > 0 && resources_.work() < stop_at &&
           visits < context.budgets.skim_visits);
}

std::optional<QueueRank> Scheduler::WalkInOrder(const Context& context,
                                                const PriorityContext& priorities,
                                                LimitGate& gate) {
  const PassBudgets& budgets = context.budgets;
  const int64_t budget_ends = resources_.work() + budgets.ordered_work;
  WorkAllowances allowances(budgets.reserve_work, blocked_queues_);
  int visits = 0;
  std::optional<QueueRank> reached;
  queue_.Walk(
      priorities, [&](const JobClass& job_class, const Choices& choices, const QueueRank& rank) {
        if (reached && !allowances.AllowVisit(choices, queue_.partition_queues())) {
          return blocked_queues_.size() == queue_.partition_queues() ||
                         ++visits >= budgets.most_ordered_visits
                     ? JobQueue::Next::kStop
                     : JobQueue::Next::kSkimGroup;
        }
        const int64_t work_before = resources_.work();
        const Next next = Visit({context, gate, job_class, rank}, choices);
        if (starts_left_ == 0) return JobQueue::Next::kStop;
        if (reached) allowances.Charge(choices, resources_.work() - work_before);
        if (!reached && resources_.work() >= budget_ends) reached = rank;
        if (next != Next::kNextClass) return JobQueue::Next::kJob;
        const bool explains = ++visits < kExplainedPerPass && queue_.has_limits();
        if (!explains && AllIsSettled()) {
          reached.reset();
          return JobQueue::Next::kStop;
        }
        if (visits >= (blocked_queues_.size() == queue_.partition_queues() && DepthIsReached()
                           ? budgets.ordered_visits
                           : budgets.most_ordered_visits)) {
          reached = reached.value_or(rank);
          return JobQueue::Next::kStop;
        }
        const bool settled = std::ranges::all_of(
            choices, [this](const PartitionChoice* choice) { return IsSettled(*choice); });
        return settled && !(explains && HasLimits(choices)) ? JobQueue::Next::kGroup
                                                            : JobQueue::Next::kClass;
      });
  return reached;
}

void Scheduler::Pass(const Context& context) {
  const bool changed = dirty_;
  BeginPass(context);
  LimitGate gate(*layout_, context.counters, context.usage, context.shares, context.now);
  const PriorityContext priorities{layout_->cluster().settings.priority, context.shares,
                                   context.run_times, context.now};

  ServeResumers(context, priorities, gate);
  const std::optional<QueueRank> reached = WalkInOrder(context, priorities, gate);
  plan_->counts.out_of_budget = reached || starts_left_ == 0;
  if (changed || !reached) unskimmed_ = reached ? queue_.groups() : 0;
  if (unskimmed_ > 0 && starts_left_ > 0) Skim(context, priorities, gate, *reached);
  last_plan_.Unbook(resources_);
}

}  // namespace weft
