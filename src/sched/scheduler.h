// Decides which waiting jobs start, and keeps room for the first of those that cannot.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "base/strong.h"
#include "sched/job_class.h"
#include "sched/ledger.h"

namespace weft {

// A job's place in line within a PriorityTier: the lesser key goes first.
struct QueueKey {
  uint32_t priority = 0;
  JobId submission;
  uint32_t task = 0;
  JobId id;

  bool operator==(const QueueKey&) const = default;
  auto operator<=>(const QueueKey& other) const {
    return std::tie(other.priority, submission, task, id) <=>
           std::tie(priority, other.submission, other.task, other.id);
  }
};

// A start that no job further down the line may delay.
struct Reservation {
  Time start;
  std::vector<NodeIndex> nodes;
  bool first_in_partition = false;
};
using Plan = std::map<JobId, Reservation>;

class Scheduler {
 public:
  // Must call Occupy, and Dequeue unless more tasks of an array wait under the same id.
  using Starter = absl::FunctionRef<void(JobId, const Booking&)>;

  explicit Scheduler(std::shared_ptr<const Layout> layout);

  void SetUsable(NodeIndex node, bool usable);
  // A job that nothing but resources holds back.
  void Enqueue(const std::shared_ptr<const JobClass>& job_class, QueueKey key);
  // Does nothing if the job is not queued.
  void Dequeue(const JobClass* job_class, QueueKey key);
  // A started job holds `claim` until it is released. It is expected to end by `until`.
  void Occupy(JobId id, Claim claim, Time until);
  void Release(JobId id);

  // Whether anything has changed, if only by the starts of the last pass, which may have freed
  // jobs that wait for them.
  bool NeedsPass() const { return dirty_; }
  // Goes down the line once. Each job starts if that delays no reservation of a job before it.
  // Otherwise it gets a reservation, if it is its partition's first or the depth allows one more.
  void Pass(Time now, Starter start);
  const Plan& plan() const { return plan_; }

 private:
  struct Queue {
    std::shared_ptr<const JobClass> job_class;
    std::vector<std::vector<const Shape*>> tiers;
    absl::btree_set<QueueKey> keys;
  };
  struct Hold {
    Claim claim;
    Time until;
  };
  // The next job of one class, in the partitions of one tier.
  struct Cursor {
    Queue* queue;
    const std::vector<const Shape*>* shapes;
    QueueKey key;
    bool blocked = false;  // An earlier job of the class did not fit, so no later one will.
  };
  enum class Next : uint8_t { kStarted, kNextJob, kNextClass };

  void ExtendOverdue(Time now);
  std::vector<Cursor> BeginPass(Time now);
  Next Visit(Cursor& cursor, Time now, Starter start);
  Next Reserve(const Cursor& cursor, Time now);
  void Unreserve(JobId id);

  std::shared_ptr<const Layout> layout_;
  Ledger ledger_;
  // Its order decides nothing: cursors are ordered by keys, which are all different.
  absl::flat_hash_map<const JobClass*, std::unique_ptr<Queue>> queues_;
  absl::btree_map<JobId, Hold> holds_;
  absl::btree_set<std::pair<Time, JobId>> holds_by_end_;
  bool dirty_ = false;

  // Of the current or the last pass.
  Plan plan_;
  std::map<JobId, Booking> bookings_;
  std::set<const Partition*> blocked_partitions_;
  int64_t work_limit_ = 0;
};

}  // namespace weft
