// When things fall due for a job. Each time is kNever if it does not apply.
#pragma once

#include "model/cluster.h"
#include "model/job.h"

namespace weft {

// For a pending job: the first moment at which it could no longer finish by its deadline.
Time TooLateTime(const Job& job);
// How long the jobs of a partition may run past their limits. It may have been deleted.
Duration OverTimeLimitOf(const Cluster& cluster, Text partition);
// For a running job: when its --signal is due, and when it is to be stopped.
Time WarningTime(const Job& job, Time now);
Time TimeoutTime(const Cluster& cluster, const Job& job, Time now);

// The next of 50, 80 and 90 per cent of its limit that its owner wants mail about, or zero.
uint32_t NextMailPercent(const Job& job);
Time MailTime(const Job& job, Time now);

// The earliest of all the times above, the job's begin time, and the ends of its dependencies'
// delays.
Time NextDue(const Cluster& cluster, const Job& job, Time now);

// How long a requeued job waits after this many short attempts in a row.
Duration RestartDelay(uint32_t quick_restarts);
inline constexpr Duration kQuickAttempt{30};

// When a pending job stops waiting for few switches, or kNever.
Time SwitchWaitEnd(const Settings& settings, const Job& job);

// When an interrupted job stops waiting for a replacement, or kNever.
Time GiveUpTime(const Job& job);

}  // namespace weft
