// Holds jobs to the limits of their QOS and associations during one pass of the scheduler.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sched/placement/resource_plan.h"
#include "sched/queue/job_class.h"

namespace weft {

class LimitGate {
 public:
  using Search = absl::FunctionRef<std::optional<Booking>(const ExcludedGres&)>;

  LimitGate(const Layout& layout, LimitCounters& counters, const DecayedUsage& usage, Time now)
      : layout_(layout), counters_(counters), usage_(usage), now_(now) {}
  LimitGate(const LimitGate&) = delete;
  LimitGate& operator=(const LimitGate&) = delete;
  ~LimitGate();

  // By what the job asks for.
  std::optional<Breach> Check(const PartitionChoice& choice) const;
  // A booking that keeps the limits by what it takes. If one type of GPU would break them, the
  // search is made again without that type. Sets `breach` to what it ran into, if anything.
  std::optional<Booking> Find(const JobClass& job_class, const PartitionChoice& choice,
                              Search search, std::optional<Breach>& breach) const;

  // For the rest of the pass: counts a job that has not started, as if it had.
  void Promise(const PartitionChoice& choice, const Booking& booking);
  // And lets no other job take any of what this one lacks.
  void Close(const Breach& breach);

 private:
  std::optional<Breach> Check(const EffectiveLimits& effective, const Load& load) const;
  Load LoadOf(const PartitionChoice& choice, const Booking& booking) const;

  const Layout& layout_;
  LimitCounters& counters_;
  const DecayedUsage& usage_;
  Time now_;
  std::vector<std::pair<std::shared_ptr<const EffectiveLimits>, Load>> promises_;
  std::set<std::tuple<CounterKey, Measure, std::string>> closed_;
};

}  // namespace weft
