// A job's priority: first come, first served, or a sum of weighted factors.
#pragma once

#include <vector>

#include "model/cluster.h"
#include "model/job.h"
#include "policy/demand.h"
#include "policy/run_times.h"

namespace weft {

// Under priority/basic. At least one.
uint32_t ArrivalPriority(JobId submission, int32_t nice);

// What the factors of a request are measured against.
class PriorityScale {
 public:
  explicit PriorityScale(const Cluster& cluster);

  // Size, partition and TRES.
  PriorityParts FactorsOf(const Cluster& cluster, const Partition& partition, const Demand& demand,
                          const TresValues& tres) const;

 private:
  double cpus_ = 0;
  uint32_t highest_factor_ = 1;
  std::vector<TresValues> partitions_;
};

double AgeFactor(const PrioritySettings& settings, Time accrue_time, Time now);
double Weigh(const PriorityParts& weights, const PriorityParts& factors);
// At least one.
uint32_t ToPriority(double sum, int32_t nice);

// Under predictive ordering, the job with the greater goes first. It is below 2^31. A job gains by
// waiting, by its weight, and by being brief and narrow.
uint32_t Urgency(const RunTraits& job, double brevity, Duration waited, uint32_t weight);

}  // namespace weft
