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
    kYielded,  // Suspended for another job. It keeps its claim against all that may not preempt it.
    kLeaving,  // It is being stopped, or is in its grace time.
  };

  Claim claim;
  Time until;  // It is expected to end by then.
  std::shared_ptr<const EffectiveLimits> effective;
  Stage stage = Stage::kRunning;
  JobId submission;
  uint32_t priority = 0;
  double billing = 0;
  Time working_since;  // As if it had never been suspended.
  Time exempt_until;
};

// Keeps their claims in the ledger that each call is given.
class RunningJobs {
 public:
  void Add(JobId id, RunningJob running, ResourcePlan& resources);
  void Remove(JobId id, ResourcePlan& resources);
  // The claim's other nodes do not keep their order.
  void RemoveNode(JobId id, NodeIndex node, ResourcePlan& resources);
  void EnterAll(ResourcePlan& resources) const;
  // A job that should have ended by now still holds its resources, and may end at any moment.
  void ExtendOverdue(Time now, ResourcePlan& resources);

  const RunningJob& at(JobId id) const { return all_.at(id); }
  bool AnyPreemptible() const { return !preemptible_.empty(); }

  // The soonest start that preemption allows, with the victims that lose the least for it. There
  // are none if jobs that are leaving anyway make the room. A job that already `has_victims` waits
  // for them.
  std::optional<Eviction> Evict(ResourcePlan& resources, const Layout& layout,
                                const PartitionChoice& choice, const QueueRank& rank, Time now,
                                const ExcludedGres& excluded) const;

 private:
  absl::btree_map<JobId, RunningJob> all_;
  absl::btree_set<std::pair<Time, JobId>> by_end_;
  absl::btree_set<JobId> preemptible_;
  // For the jobs that have given back a node: where each node is in Claim::nodes.
  absl::flat_hash_map<JobId, absl::flat_hash_map<NodeIndex, size_t>> claim_positions_;
};

}  // namespace weft
