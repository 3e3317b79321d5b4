#include "policy/priority.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "policy/billing.h"

namespace weft {

uint32_t ArrivalPriority(JobId submission, int32_t nice) {
  // Leaves room above for negative nice values.
  constexpr double kFirst = 0xFFFF0000;
  return ToPriority(kFirst - submission.value(), nice);
}

PriorityScale::PriorityScale(const Cluster& cluster) {
  if (!cluster.settings.priority.multifactor) return;
  for (const Node& node : cluster.nodes) cpus_ += node.EffectiveCpus();
  for (const Partition& partition : cluster.partitions) {
    highest_factor_ = std::max(highest_factor_, partition.priority_factor);
    TresValues& total = partitions_.emplace_back();
    for (const NodeIndex node : partition.nodes) AddTres(total, cluster.nodes[node].Capacity(), 1);
    AddTres(total, TresOf(0, Mib(), 0, {}, cluster.settings.licenses), 1);
    AddTres(total, kBillingTres,
            std::floor(Billing(partition, cluster.settings.priority.billing, total)));
  }
}

PriorityParts PriorityScale::FactorsOf(const Cluster& cluster, const Partition& partition,
                                       const Demand& demand, const TresValues& tres) const {
  const PrioritySettings& settings = cluster.settings.priority;
  PriorityParts factors;
  if (!settings.multifactor) return factors;
  const TresValues& total = partitions_[&partition - cluster.partitions.data()];
  const double nodes = ValueOf(tres, kNodeTres);
  double cpus = ValueOf(tres, kCpuTres);
  if (demand.exclusive && !partition.nodes.empty())
    cpus = std::max(cpus, nodes * ValueOf(total, kCpuTres) / ValueOf(total, kNodeTres));

  const double node_part = nodes / static_cast<double>(cluster.nodes.size());
  const double size = settings.size_relative_to_time
                          ? std::max(cpus / cpus_, node_part) /
                                std::max(static_cast<double>(demand.time_limit.count()) / 60, 1.0)
                          : (node_part + (cpus / cpus_)) / 2;
  factors.size = std::clamp(settings.favor_small ? 1 - size : size, 0.0, 1.0);
  factors.partition = partition.priority_factor / (settings.raw_partition ? 1.0 : highest_factor_);
  for (const auto& [name, weight] : settings.weights.tres) {
    const double all = settings.raw_tres ? 1 : ValueOf(total, name);
    if (all > 0 && ValueOf(tres, name) > 0)
      factors.tres.push_back({name, ValueOf(tres, name) / all});
  }
  return factors;
}

double AgeFactor(const PrioritySettings& settings, Time accrue_time, Time now) {
  if (accrue_time == kNoTime) return 0;
  return std::clamp(static_cast<double>((now - accrue_time).count()) /
                        static_cast<double>(settings.max_age.count()),
                    0.0, 1.0);
}

double Weigh(const PriorityParts& weights, const PriorityParts& factors) {
  double sum = (weights.age * factors.age) + (weights.association * factors.association) +
               (weights.fair_share * factors.fair_share) + (weights.size * factors.size) +
               (weights.partition * factors.partition) + (weights.qos * factors.qos);
  for (const auto& [name, factor] : factors.tres) sum += ValueOf(weights.tres, name) * factor;
  return sum;
}

uint32_t ToPriority(double sum, int32_t nice) {
  return static_cast<uint32_t>(std::clamp<double>(sum - nice, 1, UINT32_MAX));
}

uint32_t Urgency(const RunTraits& job, double brevity, Duration waited, uint32_t weight) {
  constexpr Duration kHeadStart(150);
  const double wait_per_cpu =
      static_cast<double>((waited + kHeadStart).count()) / std::max(job.cpus, 1U);
  // Positive floats compare in the same order as their bit patterns.
  return std::bit_cast<uint32_t>(static_cast<float>(
      weight * brevity *
      std::sqrt(wait_per_cpu / std::sqrt(static_cast<double>(job.limit.count() + 1)))));
}

}  // namespace weft
