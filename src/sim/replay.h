// Runs a workload through the core, under a virtual clock.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/cluster.h"
#include "sim/workload.h"

namespace weft {

enum class Policy : uint8_t { kConfigured, kFcfs, kEasy, kPredictive };
inline constexpr auto kPolicyNames =
    std::to_array<Text>({"configured", "fcfs", "easy", "predictive"});

// FCFS and EASY take jobs in order of arrival. Predictive ordering keeps the cluster's priorities.
void ApplyPolicy(Policy policy, Settings& settings);

// One node of so many CPUs, with EASY backfill.
absl::StatusOr<Cluster> SinglePool(uint32_t processors);

// What became of a job. Times are the trace's.
struct JobOutcome {
  const TraceJob* job = nullptr;
  Time start;  // Of its last run.
  Time end;
  Duration ran{};
  uint32_t cpus = 0;  // As it asked for them.
  int64_t gpus = 0;
  std::string partition;
  std::vector<std::pair<NodeIndex, uint32_t>> nodes;  // With the CPUs that it held there.
  // The starts that it was promised as it came, if it was asked about.
  std::optional<Time> forecast;
  std::optional<Time> forecast_by_limits;

  Duration Wait() const { return end - ran - job->submit; }
};

struct Replay {
  std::vector<JobOutcome> outcomes;  // Of the jobs that ran, in the workload's order.
  // How many did not, by the refusal's phrase or the reason for which they would wait for ever.
  std::map<std::string, int64_t> lost;
  int64_t moved = 0;  // To the default partition, since the cluster lacks theirs.
};

struct ReplayOptions {
  // Of so many jobs that have to wait, one is asked about. Zero: none.
  uint32_t forecast_every = 0;
  // For a single pool, which has no nodes, memory or GPUs to speak of.
  bool only_cpus = false;
};

// `progress` is told how many jobs have been submitted.
Replay RunReplay(Cluster cluster, const Workload& workload, const ReplayOptions& options,
                 absl::FunctionRef<void(size_t)> progress);

}  // namespace weft
