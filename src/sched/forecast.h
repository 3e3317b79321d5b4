// Advisory start times for waiting jobs, if every job runs to its limit and no new one comes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sched/ledger.h"
#include "sched/scheduler.h"

namespace weft {

struct WaitingJob {
  LinePlace place;
  const JobClass* job_class = nullptr;
  Time not_before;
  uint32_t tasks = 1;  // Of an array.
};

// Books each job, in line order, at the earliest time that `ledger` has room for it, and reports
// the booking of its first task. Stops when `budget` (in units of Ledger::work) is spent.
void Forecast(Ledger& ledger, std::vector<WaitingJob> jobs, Time now, int64_t budget,
              absl::FunctionRef<void(JobId, const Booking&)> report);

}  // namespace weft
