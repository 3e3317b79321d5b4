#include "sched/scheduler.h"

#include <algorithm>

namespace weft {
namespace {

// A pass stops after so many starts, so that they are committed and launched without delay.
constexpr int kStartsPerPass = 512;
// In units of Ledger::work. Past the first, reservations are searched for coarsely; past the
// second, the rest of the line waits for the next pass.
constexpr int64_t kReserveBudget = 1'000'000;
constexpr int64_t kStartBudget = 20'000'000;

}  // namespace

Scheduler::Scheduler(std::shared_ptr<const Layout> layout)
    : layout_(layout), ledger_(std::move(layout)) {}

void Scheduler::SetUsable(NodeIndex node, bool usable) {
  ledger_.SetUsable(node, usable);
  dirty_ = true;
}

void Scheduler::Enqueue(const std::shared_ptr<const JobClass>& job_class, QueueKey key) {
  if (job_class->Best().obstacle) return;
  std::unique_ptr<Queue>& queue = queues_[job_class.get()];
  if (!queue) {
    queue = std::make_unique<Queue>();
    queue->job_class = job_class;
    for (const Shape* shape : job_class->OpenShapes()) {
      if (queue->tiers.empty() || queue->tiers.back().front()->partition->priority_tier !=
                                      shape->partition->priority_tier) {
        queue->tiers.emplace_back();
      }
      queue->tiers.back().push_back(shape);
    }
  }
  queue->keys.insert(key);
  dirty_ = true;
}

void Scheduler::Dequeue(const JobClass* job_class, QueueKey key) {
  const auto queue = queues_.find(job_class);
  if (queue != queues_.end() && queue->second->keys.erase(key) > 0) dirty_ = true;
}

void Scheduler::Occupy(JobId id, Claim claim, Time until) {
  ledger_.Take(claim, kNoTime, until);
  holds_.emplace(id, Hold{std::move(claim), until});
  holds_by_end_.emplace(until, id);
  dirty_ = true;
}

void Scheduler::Release(JobId id) {
  const auto hold = holds_.find(id);
  ledger_.Give(hold->second.claim, kNoTime, hold->second.until);
  holds_by_end_.erase({hold->second.until, id});
  holds_.erase(hold);
  dirty_ = true;
}

// A job that should have ended by now still holds its resources, and may end at any moment.
void Scheduler::ExtendOverdue(Time now) {
  while (!holds_by_end_.empty() && holds_by_end_.begin()->first <= now) {
    const JobId id = holds_by_end_.begin()->second;
    holds_by_end_.erase(holds_by_end_.begin());
    Hold& hold = holds_.at(id);
    ledger_.Take(hold.claim, hold.until, now + Duration(1));
    hold.until = now + Duration(1);
    holds_by_end_.emplace(hold.until, id);
  }
}

void Scheduler::Unreserve(JobId id) {
  if (const auto booking = bookings_.extract(id)) {
    ledger_.Give(booking.mapped().claim, booking.mapped().start, booking.mapped().End());
    plan_.erase(id);
  }
}

std::vector<Scheduler::Cursor> Scheduler::BeginPass(Time now) {
  // First, since bookings point to shapes that the empty queues keep alive.
  while (!bookings_.empty()) Unreserve(bookings_.begin()->first);
  absl::erase_if(queues_, [](const auto& entry) { return entry.second->keys.empty(); });
  blocked_partitions_.clear();
  dirty_ = false;
  ExtendOverdue(now);
  work_limit_ = ledger_.work() + kReserveBudget;
  std::vector<Cursor> cursors;
  for (const auto& [job_class, queue] : queues_) {
    for (const auto& shapes : queue->tiers)
      cursors.push_back({queue.get(), &shapes, *queue->keys.begin()});
  }
  return cursors;
}

Scheduler::Next Scheduler::Reserve(const Cursor& cursor, Time now) {
  if (bookings_.contains(cursor.key.id)) return Next::kNextJob;  // In a higher tier.
  const bool first = std::ranges::any_of(*cursor.shapes, [this](const Shape* shape) {
    return !blocked_partitions_.contains(shape->partition);
  });
  if (!first && bookings_.size() >= layout_->cluster().settings.reservation_depth)
    return Next::kNextClass;
  std::optional<Booking> best = ledger_.Earliest(*cursor.shapes, now + Duration(1), work_limit_);
  if (!best) return Next::kNextClass;  // It needs nodes that are out of service.

  for (const Shape* shape : *cursor.shapes) blocked_partitions_.insert(shape->partition);
  ledger_.Take(best->claim, best->start, best->End());
  Reservation& reservation = plan_[cursor.key.id];
  reservation.start = best->start;
  reservation.first_in_partition = first;
  for (const Share& share : best->claim.shares) reservation.nodes.push_back(share.node);
  bookings_.emplace(cursor.key.id, *std::move(best));
  return Next::kNextJob;
}

Scheduler::Next Scheduler::Visit(Cursor& cursor, Time now, Starter start) {
  const bool backfill = layout_->cluster().settings.backfill;
  for (const Shape* shape : *cursor.shapes) {
    if (cursor.blocked || (!backfill && blocked_partitions_.contains(shape->partition))) continue;
    if (auto claim = ledger_.PlaceAt(*shape, now)) {
      Unreserve(cursor.key.id);
      start(cursor.key.id, {shape, now, *std::move(claim)});
      return Next::kStarted;
    }
  }
  cursor.blocked = true;
  return Reserve(cursor, now);
}

void Scheduler::Pass(Time now, Starter start) {
  const auto goes_later = [](const Cursor& a, const Cursor& b) {
    const auto tier = [](const Cursor& cursor) {
      return cursor.shapes->front()->partition->priority_tier;
    };
    return tier(a) != tier(b) ? tier(a) < tier(b) : b.key < a.key;
  };
  std::vector<Cursor> line = BeginPass(now);
  std::ranges::make_heap(line, goes_later);
  const int64_t stop_at = ledger_.work() + kStartBudget;
  int starts = 0;
  while (!line.empty() && starts < kStartsPerPass && ledger_.work() < stop_at) {
    std::ranges::pop_heap(line, goes_later);
    Cursor& cursor = line.back();
    const absl::btree_set<QueueKey>& keys = cursor.queue->keys;
    // A start changes the queues, so a cursor holds a key rather than a position.
    const Next next = keys.contains(cursor.key) ? Visit(cursor, now, start) : Next::kNextJob;
    starts += next == Next::kStarted ? 1 : 0;
    const auto following = keys.upper_bound(cursor.key);
    if (next == Next::kNextClass || following == keys.end()) {
      line.pop_back();
    } else {
      cursor.key = *following;
      std::ranges::push_heap(line, goes_later);
    }
  }
}

}  // namespace weft
