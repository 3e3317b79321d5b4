// A job's priority: first come, first served, or a sum of weighted factors.
#pragma once

#include <vector>

#include "model/cluster.h"
#include "model/job.h"
#include "policy/demand.h"
#include "policy/run_times.h"

namespace weft {

// The priority under priority/basic, which falls with each submission. It is at least 1.
uint32_t ArrivalPriority(JobId submission, int32_t nice);

// The totals of the cluster and its partitions, by which priority factors are normalised.
class PriorityScale {
 public:
  explicit PriorityScale(const Cluster& cluster);

  // The factors that depend on the request: size, partition and TRES.
  PriorityParts FactorsOf(const Cluster& cluster, const Partition& partition, const Demand& demand,
                          const TresValues& tres) const;

 private:
  double cpus_ = 0;
  uint32_t highest_factor_ = 1;
  std::vector<TresValues> partitions_;
};

double AgeFactor(const PrioritySettings& settings, Time accrue_time, Time now);
double Weigh(const PriorityParts& weights, const PriorityParts& factors);
// The weighted sum minus the nice value, and at least 1.
uint32_t ToPriority(double sum, int32_t nice);

// Under predictive ordering, the job with the greater urgency goes first. Urgency grows with the
// wait and with `weight`, and is higher for short jobs with few CPUs. It is below 2^31.
uint32_t Urgency(const RunTraits& job, double brevity, Duration waited, uint32_t weight);

}  // namespace weft
