// A job class is everything that the scheduler knows about a job, computed once for all jobs with
// the same request, user, account and QOS.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/job.h"
#include "policy/effective_limits.h"
#include "policy/fair_tree.h"
#include "policy/limit_counters.h"
#include "policy/run_times.h"
#include "sched/placement/shape.h"

namespace weft {

// How a request fits one partition. Users with the same LimitDefaults share one PartitionFit,
// unless they lease nodes of the partition, or ExclusiveUser applies to one of its nodes.
struct PartitionFit {
  std::optional<Shape> shape;  // Missing only if the obstacle is kImpossible.
  std::shared_ptr<const Obstacle> obstacle;
  Footprint footprint;
  std::vector<ResourceCount> licenses;
  Load load;
  PriorityParts factors;
  std::shared_ptr<const Partition> partition;  // Keeps alive what the shape points to.
};

// Orders the jobs within one class. The lesser key goes first.
struct QueueKey {
  // The job's priority if ranks are fixed (see PrioritySettings::RanksMove). Otherwise a number
  // that is greater the earlier the job began to accrue age.
  uint32_t seniority = 0;
  JobId submission;
  uint32_t task = 0;
  JobId id;

  bool operator==(const QueueKey&) const = default;
  auto operator<=>(const QueueKey& other) const {
    return std::tie(other.seniority, submission, task, id) <=>
           std::tie(seniority, other.submission, other.task, other.id);
  }
};

QueueKey KeyOf(const PrioritySettings& settings, const Job& job);

// Orders all waiting jobs. The lesser rank goes first.
class QueueRank {
 public:
  QueueRank() = default;
  // Jobs are ordered by lower `preemption_depth`, then by having a reservation, by higher `tier`,
  // by higher `merit`, and last by arrival. The merit is the priority, unless ordering is
  // predictive.
  QueueRank(uint32_t preemption_depth, bool reserved, uint32_t tier, uint32_t merit,
            uint32_t priority, QueueKey key)
      : order_(kOrdinary | (std::min<uint64_t>(preemption_depth, kDeepest) << 49U) |
               (uint64_t{!reserved} << 48U) | (uint64_t{UINT16_MAX - tier} << 32U) |
               (UINT32_MAX - merit)),
        key_(key),
        priority_(priority) {}

  const QueueKey& key() const { return key_; }
  uint32_t priority() const { return priority_; }
  // The same rank, for another component of a heterogeneous job.
  QueueRank WithKey(QueueKey key) const {
    QueueRank other = *this;
    other.key_ = key;
    return other;
  }
  // Whether other jobs are being preempted for this one, which puts it at the front of the queue.
  bool has_victims() const { return (order_ & kOrdinary) == 0; }
  void set_has_victims() { order_ &= ~kOrdinary; }

  bool operator<(const QueueRank& other) const {
    if (order_ != other.order_) return order_ < other.order_;
    if (key_.submission != other.key_.submission) return key_.submission < other.key_.submission;
    return std::tie(key_.task, key_.id) < std::tie(other.key_.task, other.key_.id);
  }

 private:
  static constexpr uint64_t kOrdinary = uint64_t{1} << 63U;
  static constexpr uint64_t kDeepest = (1U << 14U) - 1;

  uint64_t order_ = 0;
  QueueKey key_;
  uint32_t priority_ = 0;
};

// What ranks depend on, besides the jobs themselves.
struct PriorityContext {
  const PrioritySettings& settings;
  const Shares& shares;
  const RunTimes& run_times;
  Time now;
};

// What a class contributes to the ranks of its jobs in one partition. It fits in one cache line.
struct Ranking {
  double weighted = 0;  // The weighted sum of all factors but age and fairshare.
  HolderIndex association = kNoHolder;
  int32_t nice = 0;
  uint32_t fixed_priority = 0;
  uint32_t preemption_depth = 0;
  uint32_t tier = 0;
  bool reserved = false;
  RunTraits traits;  // Only if the order is predictive.

  bool operator==(const Ranking&) const = default;
  uint32_t PriorityOf(QueueKey job, const PriorityContext& priorities) const;
  QueueRank RankOf(QueueKey job, const PriorityContext& priorities) const;
};

// One of the partitions that a job names, or a MAGNETIC reservation within one of them. A job that
// names several QOS or reservations, a choice of licences or a preference has one for each of those
// too.
struct PartitionChoice {
  std::shared_ptr<const PartitionFit> fit;
  std::shared_ptr<const EffectiveLimits> effective;
  const Shape* shape = nullptr;
  std::shared_ptr<const Obstacle> obstacle;  // Null if the job can run there.
  Ranking ranking;

  bool IsMagnetic() const { return shape != nullptr && shape->magnetic; }
};

// What jobs with the same request must also have in common to be in one class.
struct ClassKey {
  AssociationKey submitter;
  // Both are zero if ranks are fixed, since they then go into the QueueKey instead.
  int32_t nice = 0;
  uint32_t fixed_priority = 0;
  // A heterogeneous job fits where others of its request do not, so it has classes of its own.
  JobId het_leader;

  auto operator<=>(const ClassKey&) const = default;
};

// A class never changes, so snapshots share it. An edit that affects it creates a new one.
struct JobClass {
  std::shared_ptr<const ResourceRequest> request;
  ClassKey key;
  // One for each partition named, and never empty. Each is followed by one for each MAGNETIC
  // reservation in which the jobs could run there.
  std::vector<PartitionChoice> choices;
  std::vector<CounterKey> counters;  // The limit counters of all the choices.
  std::vector<std::string> warnings;

  // The choices without an obstacle, ordered by PriorityTier and then by priority.
  std::vector<const PartitionChoice*> OpenChoices() const;
  std::vector<const Shape*> OpenShapes() const;
  // The first choice without an obstacle, or else the one with the mildest obstacle.
  const PartitionChoice& Best() const;
  const PartitionChoice& ChoiceOf(const Shape* shape) const;
  const std::vector<AccrueLimit>& AccrueLimits() const { return Best().effective->accrue_limits; }

  PriorityParts Factors(const PartitionChoice& choice, Time accrue_time,
                        const PriorityContext& priorities) const;
};

}  // namespace weft
