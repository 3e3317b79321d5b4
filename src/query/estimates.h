// Advisory start times, worked out from a snapshot on the asker's thread.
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
  std::vector<NodeIndex> nodes;  // Empty if it is rough.
};

struct Estimates {
  std::shared_ptr<const Layout> layout;  // Which the partitions and nodes belong to.
  std::vector<Estimate> jobs;            // By id.

  // Null if there is none.
  const Estimate* Find(JobId job) const;
};

enum class Lengths : uint8_t { kAsConfigured, kLimits };

// For every job that no limit but only resources or its begin time hold back.
Estimates EstimateStarts(const Snapshot& snapshot, Time now,
                         Lengths lengths = Lengths::kAsConfigured);

// The estimate that a job would get if it were queued now.
// The job is classified anew, since the reservations may have changed since it was admitted.
std::optional<Estimate> EstimateNewcomer(const Snapshot& snapshot, Time now, const Job& newcomer);

// The jobs that a forecast is made for, in no order. `extra`, unless it is null, is among them as
// kNoJob.
std::vector<WaitingJob> WaitingJobs(const Snapshot& snapshot, Time now,
                                    const JobEntry* extra = nullptr);
// Null unless lengths are predicted.
const RunTimes* PredictorOf(const Snapshot& snapshot, Lengths lengths);
// With the reservations and the started jobs.
ResourcePlan PlanOfStartedJobs(const Snapshot& snapshot, Time now, const RunTimes* run_times);

}  // namespace weft
