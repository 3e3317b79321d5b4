// Advisory start times for waiting jobs, if every job runs as long as expected and no new one
// comes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sched/placement/resource_plan.h"
#include "sched/scheduler.h"

namespace weft {

struct WaitingJob {
  QueueRank rank;
  const JobClass* job_class = nullptr;
  Time not_before;
  uint32_t tasks = 1;  // Of an array.
};

struct ForecastReport {
  // Of a job's first task.
  absl::FunctionRef<void(JobId, const Booking&)> booked;
  absl::FunctionRef<void(JobId, const Shape&, Time)> rough;
};

// Books each job, in line order, at the earliest time that `ledger` has room for it. Once `budget`
// (in units of ResourcePlan::work) is spent, the rest get rough times. With `run_times`, a job is
// taken to run as long as that predicts, and otherwise to its limit.
void Forecast(ResourcePlan& resources, std::vector<WaitingJob> jobs, const RunTimes* run_times,
              Time now, int64_t budget, ForecastReport report);

}  // namespace weft
