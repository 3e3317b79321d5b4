// All that the scheduler knows of a job, worked out once for every job that is like it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/job.h"
#include "policy/fair_tree.h"
#include "policy/standing.h"
#include "policy/tallies.h"
#include "sched/shape.h"

namespace weft {

// A request in one partition. Users whose terms are the same share one.
struct PartitionFit {
  std::optional<Shape> shape;  // Missing only if the obstacle is kImpossible.
  std::optional<Obstacle> obstacle;
  Footprint footprint;
  Load load;
  PriorityParts factors;
};

// One of the partitions that a job names.
struct PartitionChoice {
  std::shared_ptr<const PartitionFit> fit;
  std::shared_ptr<const Standing> standing;
  const Shape* shape = nullptr;
  std::optional<Obstacle> obstacle;  // Missing if the job can run there.
  double priority = 0;               // All but age and fair share.
};

// A job's place within its class: the lesser key goes first.
struct QueueKey {
  // Under priority/basic, its priority. Otherwise, the longer it has aged, the greater.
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

// A job's place among all that wait: the lesser goes first.
struct LinePlace {
  bool has_victims = false;  // Others are being stopped for it.
  uint32_t depth = 0;
  bool reserved = false;
  uint32_t tier = 0;
  uint32_t priority = 0;
  QueueKey key;

  bool operator<(const LinePlace& other) const {
    return std::tie(other.has_victims, depth, other.reserved, other.tier, other.priority,
                    key.submission, key.task,
                    key.id) < std::tie(has_victims, other.depth, reserved, tier, priority,
                                       other.key.submission, other.key.task, other.key.id);
  }
};

// What jobs with one request must also share to be of one class.
struct ClassKey {
  Applicant applicant;
  // Under priority/basic these are part of the QueueKey instead.
  int32_t nice = 0;
  uint32_t fixed_priority = 0;
  auto operator<=>(const ClassKey&) const = default;
};

// Immutable, and so shared with snapshots.
struct JobClass {
  std::shared_ptr<const Layout> layout;  // Keeps alive what the shapes point to.
  std::shared_ptr<const ResourceRequest> request;
  ClassKey key;
  std::vector<PartitionChoice> choices;  // One for each partition named, and never empty.
  std::vector<TallyKey> tallies;         // Of all the choices.
  std::vector<ResourceCount> licenses;
  std::vector<std::string> warnings;

  // Those without an obstacle, by PriorityTier and then by priority.
  std::vector<const PartitionChoice*> OpenChoices() const;
  std::vector<const Shape*> OpenShapes() const;
  // The first choice without an obstacle, or else the one with the mildest.
  const PartitionChoice& Best() const;
  const PartitionChoice& ChoiceOf(const Shape* shape) const;

  uint32_t Priority(const PartitionChoice& choice, QueueKey job, const Shares& shares,
                    Time now) const;
  PriorityParts Factors(const PartitionChoice& choice, Time accrue_time, const Shares& shares,
                        Time now) const;
  LinePlace PlaceOf(const PartitionChoice& choice, QueueKey job, const Shares& shares,
                    Time now) const;
};

}  // namespace weft
