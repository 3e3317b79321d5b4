#include "sched/job_class.h"

#include <algorithm>

namespace weft {
namespace {

double FairShare(HolderIndex association, const Shares& shares) {
  return association < shares.figures.size() ? shares.figures[association].fair_share : 0;
}

}  // namespace

QueueKey KeyOf(const PrioritySettings& settings, const Job& job) {
  QueueKey key{0, job.SubmissionId(), job.IsArray() ? job.array_tasks.front() : 0, job.id};
  if (!settings.multifactor) {
    key.seniority = ArrivalPriority(job);
  } else if (settings.weights.age > 0 && job.fixed_priority == 0 && job.accrue_time != kNoTime) {
    key.seniority = UINT32_MAX - static_cast<uint32_t>(
                                     std::min<int64_t>(UnixSeconds(job.accrue_time), UINT32_MAX));
  }
  return key;
}

LinePlace Ranking::PlaceOf(QueueKey job, const PrioritySettings& settings, const Shares& shares,
                           Time now) const {
  uint32_t priority = settings.multifactor ? fixed_priority : job.seniority;
  if (priority == 0) {
    const double age = AgeFactor(settings, FromUnixSeconds(UINT32_MAX - job.seniority), now);
    priority = ToPriority(weighted + (settings.weights.age * age) +
                              (settings.weights.fair_share * FairShare(association, shares)),
                          nice);
  }
  return {preemption_depth, reserved, tier, priority, job};
}

std::vector<const PartitionChoice*> JobClass::OpenChoices() const {
  std::vector<const PartitionChoice*> open;
  for (const PartitionChoice& choice : choices) {
    if (!choice.obstacle) open.push_back(&choice);
  }
  std::ranges::stable_sort(open, std::greater(), [](const PartitionChoice* choice) {
    return std::pair(choice->ranking.tier, choice->ranking.weighted);
  });
  return open;
}

std::vector<const Shape*> JobClass::OpenShapes() const {
  std::vector<const Shape*> shapes;
  for (const PartitionChoice* choice : OpenChoices()) shapes.push_back(choice->shape);
  return shapes;
}

const PartitionChoice& JobClass::Best() const {
  return *std::ranges::min_element(choices, {}, [](const PartitionChoice& choice) {
    return choice.obstacle ? static_cast<int>(choice.obstacle->kind) : -1;
  });
}

const PartitionChoice& JobClass::ChoiceOf(const Shape* shape) const {
  return *std::ranges::find(choices, shape, &PartitionChoice::shape);
}

PriorityParts JobClass::Factors(const PartitionChoice& choice, Time accrue_time,
                                const Shares& shares, Time now) const {
  PriorityParts factors = choice.fit->factors;
  factors.age = AgeFactor(layout->cluster().settings.priority, accrue_time, now);
  factors.association = choice.standing->association_factor;
  factors.fair_share = FairShare(choice.ranking.association, shares);
  factors.qos = choice.standing->qos_factor;
  return factors;
}

}  // namespace weft
