// The started jobs as the scheduler sees them, and which of them a waiting job may preempt.
#pragma once

#include <memory>
#include <optional>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "sched/queue/job_class.h"
#include "sched/victims.h"

namespace weft {

struct RunningJob {
  enum class Stage : uint8_t {
    kRunning,
    // Suspended for another job. Its claim still blocks the jobs that may not preempt it.
    kYielded,
    kLeaving,  // Being stopped, or in its grace time.
  };

  Claim claim;
  Time until;  // When the job is expected to have ended.
  std::shared_ptr<const EffectiveLimits> effective;
  Stage stage = Stage::kRunning;
  JobId submission;
  uint32_t priority = 0;
  double billing = 0;
  Time working_since;  // The start time, moved later by the time spent suspended.
  Time exempt_until;
  std::optional<Duration> vacate_time;
};

// The set of started jobs. Each call keeps their claims up to date in the plan that it is given.
class RunningJobs {
 public:
  void Add(JobId id, RunningJob running, ResourcePlan& plan);
  void Remove(JobId id, ResourcePlan& plan);
  // The other nodes of the claim do not keep their order.
  void RemoveNode(JobId id, NodeIndex node, ResourcePlan& plan);
  void AddAllTo(ResourcePlan& plan) const;
  // Extends by one second the claim of each job that should have ended by `now`: such a job still
  // holds its resources, but may end at any moment. Returns whether there was one.
  bool ExtendOverdue(Time now, ResourcePlan& plan);

  const RunningJob& at(JobId id) const { return all_.at(id); }
  bool AnyPreemptible() const { return !preemptible_.empty(); }
  bool AnyMayBeGuest() const { return !possible_guests_.empty(); }
  // How a victim is preempted for a job of this shape. A guest is requeued whatever its QOS says.
  Preemptibility RulesFor(JobId victim, const ResourcePlan& plan, const Shape& shape,
                          Time now) const;

  // The soonest start that preemption allows, with the victims that lose the least work. The list
  // of victims is empty if jobs that are already leaving free enough. A job whose rank
  // has_victims() waits for its earlier victims instead of choosing more.
  std::optional<Eviction> Evict(ResourcePlan& plan, const Layout& layout,
                                const PartitionChoice& choice, const QueueRank& rank, Time now,
                                const ExcludedGres& excluded) const;

 private:
  absl::btree_map<JobId, RunningJob> all_;
  absl::btree_set<std::pair<Time, JobId>> by_end_;
  absl::btree_set<JobId> preemptible_;
  absl::btree_set<JobId> possible_guests_;
  // For the jobs that have given back a node: where each node is in Claim::nodes.
  absl::flat_hash_map<JobId, absl::flat_hash_map<NodeIndex, size_t>> claim_positions_;
};

}  // namespace weft
