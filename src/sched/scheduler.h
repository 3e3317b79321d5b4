// Decides which waiting jobs start, and keeps room for the first of those that cannot.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "sched/placement/resource_plan.h"
#include "sched/queue/job_class.h"
#include "sched/queue/limit_gate.h"
#include "sched/queue/queue.h"
#include "sched/running_jobs.h"

namespace weft {

// A start that no job further down the line may delay.
struct PlannedStart {
  Time start;
  Time end;
  Claim claim;
  QueueRank rank;
  bool first_in_partition = false;

  std::vector<NodeIndex> Nodes() const;
};

struct Plan {
  std::map<JobId, PlannedStart> starts;
  // The classes whose further jobs a limit holds back. Only those with queued jobs are sure to
  // live.
  absl::flat_hash_map<const JobClass*, Breach> limited;
  // Those for which no start can be planned, whatever ends.
  absl::flat_hash_set<const Shape*> roomless;
};

// How much one pass may do. Work is in units of ResourcePlan::work. Tests make these tiny.
struct PassBudgets {
  // A pass stops after so many starts, so that they are committed and launched without delay.
  int starts = 256;
  // Past this work, starts are planned coarsely.
  int64_t reserve_work = 1'000'000;
  // Past this, only the partitions that have no planned start yet are still taken in order. They
  // share as much work again as `reserve_work`.
  int64_t ordered_work = 1'000'000;
  // So many classes that cannot start are visited in order; and while a partition's first has not
  // been reached, so many.
  int ordered_visits = 2048;
  int most_ordered_visits = 16'384;
  // Of the jobs that were not reached in order, a pass looks at one group at least, and then at
  // more until it has spent one of these.
  int64_t skim_work = 500'000;
  int skim_visits = 1024;
};

class Scheduler {
 public:
  // What a pass works with.
  struct Context {
    Time now;
    const Shares& shares;
    const RunTimes& run_times;
    LimitCounters& counters;
    const DecayedUsage& usage;
    // Must call Occupy, and Dequeue unless more tasks of an array wait under the same id.
    absl::FunctionRef<void(JobId, const Booking&, uint32_t priority)> start;
    absl::FunctionRef<void(JobId victim, JobId by)> preempt;
    absl::FunctionRef<Duration(JobId)> waited;
    PassBudgets budgets;
  };

  Scheduler(std::shared_ptr<const Layout> layout, std::vector<ReservationWindows> windows);

  void SetUsable(NodeIndex node, bool usable);
  // Builds the resource plan again from the running jobs, and keeps the queue. The layout must have
  // the same nodes as before, and every running job's claim must be valid in it.
  void ResetResourcePlan(std::shared_ptr<const Layout> layout,
                         std::vector<ReservationWindows> windows);

  // A job that nothing but resources and limits hold back.
  void Enqueue(const std::shared_ptr<const JobClass>& job_class, QueueKey key) {
    dirty_ |= queue_.Add(job_class, key);
  }
  // Does nothing if the job is not queued.
  void Dequeue(const JobClass* job_class, QueueKey key) { dirty_ |= queue_.Remove(job_class, key); }
  // Others are being stopped for this job, so it goes first until it starts.
  void PutFirst(const JobClass* job_class, QueueKey key) { queue_.PutFirst(job_class, key); }

  void AddRunning(JobId id, RunningJob running);
  void Release(JobId id);
  // For a job that is ending, and gives back one of its nodes before the others.
  void ReleaseNode(JobId id, NodeIndex node) {
    running_jobs_.RemoveNode(id, node, resources_);
    dirty_ = true;
  }
  const Claim& ClaimOfRunning(JobId id) const { return running_jobs_.at(id).claim; }

  // For what changes without its knowing, such as fair shares.
  void RequestPass() { dirty_ = true; }
  // Whether anything has changed, if only by the starts of the last pass, which may have freed
  // jobs that wait for them.
  bool NeedsPass() const { return dirty_ || unskimmed_ > 0; }
  // Goes down the line once. Each job starts if its limits allow that and it delays no planned
  // start of a job before it. Otherwise it preempts, if it then can start; or else its start is
  // planned, if it is its partition's first or the depth allows one more.
  //
  // When the budgets run out, the rest of the line is skimmed for jobs that can start, a stretch in
  // each pass, and NeedsPass stays true until all of it has been seen. So whatever the budgets, a
  // job that can start does so within as many passes as there are groups.
  void Pass(const Context& context);

  std::shared_ptr<const Plan> plan() const { return plan_; }

 private:
  // One job's turn.
  struct Turn {
    const Context& context;
    LimitGate& gate;
    const JobClass& job_class;
    const QueueRank& rank;
    Choices open;  // Those in which its request is within its limits.
    std::optional<Breach> breach;
  };
  enum class Next : uint8_t { kStarted, kNextJob, kNextClass };

  void BeginPass(const Context& context);
  // Returns the last place up to which no job was passed over, unless that holds for all the line.
  std::optional<QueueRank> WalkInOrder(const Context& context, const PriorityContext& priorities,
                                       LimitGate& gate);
  void Skim(const Context& context, const PriorityContext& priorities, LimitGate& gate,
            const QueueRank& reached);
  Next Visit(Turn turn, const Choices& choices);
  // Whether nothing more can be done in this pass for any job with this shape and QOS; for any job.
  bool IsSettled(const PartitionChoice& choice) const;
  bool AllIsSettled();
  bool MayTryStart(const PartitionChoice& choice) const;
  bool MayTryPreempt(const PartitionChoice& choice) const;
  bool DepthIsReached() const;
  bool TryStart(Turn& turn);
  std::optional<Next> TryPreempt(Turn& turn);
  bool TryReserve(Turn& turn);
  bool HasWaitedLong(const Turn& turn) const;
  void Start(const Turn& turn, const Booking& booking);
  void Reserve(const Turn& turn, Booking booking, bool first);
  void Unreserve(JobId id);

  std::shared_ptr<const Layout> layout_;
  ResourcePlan resources_;
  RunningJobs running_jobs_;
  JobQueue queue_;
  bool dirty_ = false;
  size_t unskimmed_ = 0;  // Groups, since the last change.

  // Of the current or the last pass.
  std::shared_ptr<Plan> plan_ = std::make_shared<Plan>();
  bool plan_is_booked_ = false;  // Whether the ledger has its starts.
  std::set<PartitionQueue> blocked_queues_;
  // One job's failure to fit stands for all the others of its shape.
  absl::flat_hash_set<const Shape*> no_room_now_;

  absl::flat_hash_set<std::pair<const Shape*, HolderIndex>> no_victims_;
  int64_t work_limit_ = 0;
  int starts_left_ = 0;
};

}  // namespace weft
