// Decides which waiting jobs start, and books resources for the first of those that cannot.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "model/step.h"
#include "sched/last_plan.h"
#include "sched/placement/resource_plan.h"
#include "sched/queue/job_class.h"
#include "sched/queue/limit_gate.h"
#include "sched/queue/queue.h"
#include "sched/running_jobs.h"

namespace weft {

// How much one pass may do. Work is in units of ResourcePlan::work. Tests make these tiny.
struct PassBudgets {
  // A pass stops after so many starts, so that they are committed and launched without delay.
  int starts = 256;
  // After this much work, the search for a planned start takes ever longer strides through time.
  int64_t reserve_work = 1'000'000;
  // After this much work, only the partition queues without a planned start are still taken in
  // order. They share a further `reserve_work` between them.
  int64_t ordered_work = 1'000'000;
  // How many classes that cannot start are visited in order. The larger number applies while there
  // are planned starts left to give out.
  int ordered_visits = 2048;
  int most_ordered_visits = 16'384;
  // A pass then skims the jobs that it did not reach in order, for any that can start now. It skims
  // at least one group, and goes on until either of these budgets is spent.
  int64_t skim_work = 500'000;
  int skim_visits = 1024;
};

class Scheduler {
 public:
  // A waiting component of a heterogeneous job.
  struct Component {
    JobId id;
    std::shared_ptr<const JobClass> job_class;
  };

  // A job with --auto-resume that a fault has interrupted. It comes before all of the queue.
  struct Resumer {
    enum class Stage : uint8_t {
      kStopping,  // Its attempt is ending, and has given back the nodes in `kept`.
      kPending,   // It starts on `kept`, and on a replacement for each lost node.
      kRunning,   // It runs on, and each replacement joins it.
    };
    struct Lost {
      Slot slot = 0;
      NodeClaim claim;
    };

    Stage stage = Stage::kStopping;
    QueueKey key;
    std::shared_ptr<const JobClass> job_class;
    const PartitionChoice* choice = nullptr;
    Duration length{};  // What is left of its time limit.
    Claim kept;
    std::vector<Lost> lost;
    std::vector<NodeIndex> held;  // The nodes of a job that runs on.
  };

  // What a pass works with.
  struct Context {
    Time now;
    const Shares& shares;
    const RunTimes& run_times;
    LimitCounters& counters;
    const DecayedUsage& usage;
    // Must call AddRunning, and also Dequeue unless more tasks of an array wait under the same id.
    absl::FunctionRef<void(JobId, const Booking&, uint32_t priority)> start;
    absl::FunctionRef<void(JobId victim, JobId by, const Preemptibility&)> preempt;
    absl::FunctionRef<Duration(JobId)> waited;
    PassBudgets budgets;
    // A queued leader's components, itself first. Empty while any of them is not eligible.
    std::function<std::vector<Component>(JobId leader)> components;
    std::span<Resumer> resumers;
    // Must call AddRunning for the job with its new node.
    std::function<void(JobId, Slot lost, const NodeClaim&)> replace;
  };

  Scheduler(std::shared_ptr<const Layout> layout, std::vector<ReservationWindows> windows);

  void SetUsable(NodeIndex node, bool usable, bool needs_boot = false, Time repaired_at = kNoTime);
  // Builds the resource plan again from the running jobs, and keeps the queue. The layout must have
  // the same nodes as before, and every running job's claim must be valid in it.
  void ResetResourcePlan(std::shared_ptr<const Layout> layout,
                         std::vector<ReservationWindows> windows);

  // Starts an empty resource plan with no usable node, and keeps the queue. No job may be running.
  void Renumber(std::shared_ptr<const Layout> layout, std::vector<ReservationWindows> windows);
  // Moves all queued jobs of one class to another, which has none, without visiting them.
  void ReplaceClass(const JobClass* before, const std::shared_ptr<const JobClass>& after) {
    queue_.Replace(before, after);
    last_plan_.Forget();
    dirty_ = true;
  }

  // Queues a job that waits only for resources or under a limit.
  void Enqueue(const std::shared_ptr<const JobClass>& job_class, QueueKey key) {
    dirty_ |= queue_.Add(job_class, key);
  }
  // Does nothing if the job is not queued.
  void Dequeue(const JobClass* job_class, QueueKey key) {
    dirty_ |= queue_.Remove(job_class, key);
    if (plan_->starts.contains(key.id)) last_plan_.Forget();
  }
  // Keeps a job at the front until it starts, because other jobs are being preempted for it.
  void PutFirst(const JobClass* job_class, QueueKey key) { queue_.PutFirst(job_class, key); }

  void AddRunning(JobId id, RunningJob running);
  void Release(JobId id);
  // For a job that is ending, and gives back one of its nodes before the others.
  void ReleaseNode(JobId id, NodeIndex node) {
    last_plan_.NoteRoom(node, running_jobs_.at(id).until);
    running_jobs_.RemoveNode(id, node, resources_);
    dirty_ = true;
  }
  const Claim& ClaimOfRunning(JobId id) const { return running_jobs_.at(id).claim; }

  // For changes that the scheduler does not see by itself, such as new fairshare factors.
  void RequestPass() { dirty_ = true; }
  // Whether anything has changed since the last pass began. Its own starts count, since other jobs
  // may depend on them.
  bool NeedsPass() const { return dirty_ || unskimmed_ > 0; }
  // Goes through the queue once. Each job starts if its limits allow that and it delays no planned
  // start of a job before it. Otherwise it preempts, if that lets it start. Failing that it gets a
  // planned start, if it is its partition's first or bf_reservations allows one more.
  //
  // When the budgets run out, the rest of the queue is skimmed for jobs that can start, a part in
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
    Choices open;  // The partitions in which the request is within its limits.
    std::optional<Breach> breach;
    std::optional<std::pair<const Shape*, LastPlan::Hint>> hint;  // The latest that HintFor gave.
  };
  enum class Next : uint8_t { kStarted, kNextJob, kNextClass };

  void BeginPass(const Context& context);
  // The resource plan with the running jobs and what this pass has planned so far. Every search in
  // a pass must use it.
  ResourcePlan& PlannedSoFar() {
    last_plan_.Unbook(resources_);
    return resources_;
  }
  // Returns the rank up to which every job was considered, or nothing if the whole queue was.
  std::optional<QueueRank> WalkInOrder(const Context& context, const PriorityContext& priorities,
                                       LimitGate& gate);
  void Skim(const Context& context, const PriorityContext& priorities, LimitGate& gate,
            const QueueRank& reached);
  Next Visit(Turn turn, const Choices& choices);
  // Whether this pass can do nothing more for any job with this shape and QOS.
  bool IsSettled(const PartitionChoice& choice) const;
  bool AllIsSettled();  // The same for every job.
  bool MayTryStart(const PartitionChoice& choice) const;
  bool MayTryPreempt(const PartitionChoice& choice) const;
  bool MayHaveGuests() const { return resources_.TakesGuests() && running_jobs_.AnyMayBeGuest(); }
  bool DepthIsReached() const;
  bool TryStart(Turn& turn);
  std::optional<Booking> PlaceNow(const Shape& shape, Time now, const ExcludedGres& excluded);
  std::optional<Next> TryPreempt(Turn& turn);
  bool TryBook(Turn& turn);
  LastPlan::Hint HintFor(Turn& turn, const Shape& shape);
  // It may be the present.
  std::optional<Booking> EarliestStart(Turn& turn, const Shape& shape);
  bool HasWaitedLong(const Turn& turn) const;
  void Start(const Turn& turn, Booking booking);
  void Book(const Turn& turn, Booking booking, bool first);
  void CancelBooking(JobId id);

  // These are in scheduler_resumers.cc.
  void ServeResumers(const Context& context, const PriorityContext& priorities, LimitGate& gate);
  void ResumePending(const Turn& turn, Resumer& resumer);
  void ReplaceInRunning(const Turn& turn, const Resumer& resumer);
  // An idle node, or else one that preemption frees, or else the next one to be free.
  std::optional<Booking> FindReplacement(const Turn& turn, const Resumer& resumer,
                                         const NodeClaim& lost, std::vector<NodeIndex> others);
  bool StillFits(const Shape& shape, const NodeClaim& node_claim, Time from, Time to) const;
  void Hold(Booking booking);
  void ReleaseHolds(size_t kept);

  // These are in scheduler_het_jobs.cc. A heterogeneous job preempts no other.
  Next VisitHetJob(const Turn& turn, bool may_book);
  // Empty unless all components can start at `start`, within their limits.
  std::vector<Booking> PlaceComponents(const Turn& turn, const std::vector<Component>& components,
                                       Time start);
  std::vector<Booking> PlanComponents(const Turn& turn, const std::vector<Component>& components);

  std::shared_ptr<const Layout> layout_;
  ResourcePlan resources_;
  RunningJobs running_jobs_;
  JobQueue queue_;
  bool dirty_ = false;
  size_t unskimmed_ = 0;  // The groups still to be skimmed since the last change.

  LastPlan last_plan_;

  // The remaining members describe the current or the last pass.
  std::shared_ptr<Plan> plan_ = std::make_shared<Plan>();
  bool plan_is_booked_ = false;              // Whether resources_ holds the plan's starts.
  std::set<PartitionQueue> blocked_queues_;  // Those that have a planned start.
  // If one job does not fit now, no other job of its shape does.
  absl::flat_hash_set<const Shape*> no_room_now_;
  // The shapes and QOS for which preemption would make no room.
  absl::flat_hash_set<std::pair<const Shape*, HolderIndex>> no_victims_;
  int64_t work_limit_ = 0;
  int starts_left_ = 0;
  Time room_until_ = kNoTime;  // While a job is being started: the end of the room found for it.
};

}  // namespace weft
