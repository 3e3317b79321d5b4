// Estimated start times, which bind nobody. They are computed from a snapshot, off the core's
// thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sched/forecast/forecast.h"
#include "state/snapshot.h"

namespace weft {

struct Estimate {
  JobId job;
  uint32_t cpus = 0;
  Time start;
  const Partition* partition = nullptr;
  std::vector<NodeIndex> nodes;  // Empty for a rough estimate.
};

// A job that has not been submitted, in a will-run test.
struct Newcomer {
  const Job& job;
  std::shared_ptr<const JobClass> job_class;
};

struct Estimates {
  std::shared_ptr<const Layout> layout;  // Owns the partitions and nodes that `jobs` names.
  std::vector<Estimate> jobs;            // Sorted by id.

  // Null if the job has no estimate.
  const Estimate* Find(JobId job) const;
};

// How long jobs are assumed to run: for their predicted times if the cluster is configured to
// predict them, or always for their time limits.
enum class Lengths : uint8_t { kAsConfigured, kLimits };

// Estimates a start for every job that waits only for resources or for its begin time.
Estimates EstimateStarts(const Snapshot& snapshot, Time now,
                         Lengths lengths = Lengths::kAsConfigured);

// The estimate that a job would get if it were queued now.
// The job is classified anew, since the reservations may have changed since it was admitted.
std::optional<Estimate> EstimateNewcomer(const Snapshot& snapshot, Time now, const Job& newcomer);

// The jobs to make a forecast for, in no particular order. If `extra` is given, it is included with
// the id kNoJob.
std::vector<WaitingJob> WaitingJobs(const Snapshot& snapshot, Time now,
                                    const Newcomer* extra = nullptr);
// Null if jobs are assumed to run for their time limits.
const RunTimes* PredictorOf(const Snapshot& snapshot, Lengths lengths);
// A resource plan that holds the reservations and the started jobs, but no planned starts.
ResourcePlan PlanOfStartedJobs(const Snapshot& snapshot, Time now, const RunTimes* run_times);

}  // namespace weft
