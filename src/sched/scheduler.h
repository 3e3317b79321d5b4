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
#include "sched/job_class.h"
#include "sched/ledger.h"
#include "sched/limit_gate.h"
#include "sched/line.h"
#include "sched/occupants.h"

namespace weft {

// A start that no job further down the line may delay.
struct PlannedStart {
  Time start;
  Time end;
  Claim claim;
  LinePlace place;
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

class Scheduler {
 public:
  // What a pass works with.
  struct Context {
    Time now;
    const Shares& shares;
    const RunTimes& run_times;
    Tallies& tallies;
    const UsageLedger& usage;
    // Must call Occupy, and Dequeue unless more tasks of an array wait under the same id.
    absl::FunctionRef<void(JobId, const Booking&, uint32_t priority)> start;
    absl::FunctionRef<void(JobId victim, JobId by)> preempt;
    absl::FunctionRef<Duration(JobId)> waited;
  };

  Scheduler(std::shared_ptr<const Layout> layout, std::vector<Fence> fences);

  void SetUsable(NodeIndex node, bool usable);
  // The same reservations, at other times.
  void MoveFences(std::vector<Fence> fences);

  // A job that nothing but resources and limits hold back.
  void Enqueue(const std::shared_ptr<const JobClass>& job_class, QueueKey key) {
    dirty_ |= line_.Add(job_class, key);
  }
  // Does nothing if the job is not queued.
  void Dequeue(const JobClass* job_class, QueueKey key) { dirty_ |= line_.Remove(job_class, key); }
  // Others are being stopped for this job, so it goes first until it starts.
  void PutFirst(const JobClass* job_class, QueueKey key) { line_.PutFirst(job_class, key); }

  void Occupy(JobId id, Occupant occupant);
  void Release(JobId id);

  // For what changes without its knowing, such as fair shares.
  void RequestPass() { dirty_ = true; }
  // Whether anything has changed, if only by the starts of the last pass, which may have freed
  // jobs that wait for them.
  bool NeedsPass() const { return dirty_ || unskimmed_ > 0; }
  // Goes down the line once. Each job starts if its limits allow that and it delays no planned
  // start of a job before it. Otherwise it preempts, if it then can start; or else its start is
  // planned, if it is its partition's first or the depth allows one more.
  //
  // Of a line with thousands of different shapes it takes only the front in order. The rest are
  // skimmed for jobs that can start, a stretch in each pass.
  void Pass(const Context& context);

  std::shared_ptr<const Plan> plan() const { return plan_; }

 private:
  // One job's turn.
  struct Turn {
    const Context& context;
    LimitGate& gate;
    const JobClass& job_class;
    const LinePlace& place;
    Choices open;  // Those in which its request is within its limits.
    std::optional<Breach> breach;
  };
  enum class Next : uint8_t { kStarted, kNextJob, kNextClass };

  void BeginPass(Time now);
  void Skim(const Context& context, const Prospect& prospect, LimitGate& gate,
            const LinePlace& reached, int starts);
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
  Ledger ledger_;
  Occupants occupants_;
  Line line_;
  bool dirty_ = false;
  size_t unskimmed_ = 0;  // Groups, since the last change.

  // Of the current or the last pass.
  std::shared_ptr<Plan> plan_ = std::make_shared<Plan>();
  bool plan_is_booked_ = false;  // Whether the ledger has its starts.
  std::set<Lane> blocked_lanes_;
  // One job's failure to fit stands for all the others of its shape.
  absl::flat_hash_set<const Shape*> no_room_now_;

  absl::flat_hash_set<std::pair<const Shape*, HolderIndex>> no_victims_;
  int64_t work_limit_ = 0;
};

}  // namespace weft
