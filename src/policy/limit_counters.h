// Counts of jobs and what they hold, and the limits on them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "model/cluster.h"
#include "policy/breach.h"
#include "policy/decayed_usage.h"
#include "policy/effective_limits.h"

namespace weft {

// The resources and time that one job takes: as requested, or as placed on nodes.
struct Load {
  TresValues tres;
  TresValues most_on_a_node;
  std::vector<NodeIndex> nodes;  // Empty until it is placed.
  Duration length{};
};

// Finds a limit that the job would exceed even if no other job counted against it. With `placed`,
// the minimums (MinTRESPerJob) are not tested again.
std::optional<Breach> CheckAlone(const EffectiveLimits& effective, const Load& load, bool placed);

class LimitCounters {
 public:
  explicit LimitCounters(Time charged_until)
      : origin_(charged_until), charged_until_(charged_until) {}

  // `sign` is 1 or -1.
  void CountSubmitted(const std::vector<CounterKey>& keys, int64_t jobs);
  void CountStarted(const EffectiveLimits& effective, const Load& load, Time start, int sign);
  // The started jobs have all been charged until now.
  void SetChargedUntil(Time now);

  std::optional<Breach> CheckSubmission(const EffectiveLimits& effective, int64_t jobs) const;
  // With `safe`, a group must have the minutes for all of this job and of those that run.
  std::optional<Breach> CheckStart(const EffectiveLimits& effective, const Load& load,
                                   const DecayedUsage& usage, bool safe, Time now) const;

 private:
  struct Counter {
    int64_t submitted = 0;
    int64_t started = 0;
    TresValues tres;
    std::map<NodeIndex, int> nodes;
    // The rate at which they are charged, and that times when their charge begins and ends.
    TresValues rate;
    TresValues rate_from;
    TresValues rate_until;
  };

  const Counter& Find(const CounterKey& key) const;
  double Since(Time time) const { return static_cast<double>((time - origin_).count()); }
  Breach Weigh(const BoundLimit& bound, const EffectiveLimits& effective, const Load& load,
               const DecayedUsage& usage, bool safe, Time now) const;

  Time origin_;  // Keeps the products small enough to be exact.
  Time charged_until_;
  absl::flat_hash_map<CounterKey, Counter> counters_;
};

// Whether the minutes or the wall time of one of its groups are used up.
bool IsExhausted(const EffectiveLimits& effective, const TresValues& tres,
                 const DecayedUsage& usage);

}  // namespace weft
