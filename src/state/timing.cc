#include "state/timing.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace weft {

namespace {

Time CutoffTime(const Job& job) {
  return job.attempt->cutoff == kNoTime ? kNever : job.attempt->cutoff;
}

}  // namespace

Time TooLateTime(const Job& job) {
  if (job.spec->deadline == kNoTime) return kNever;
  // A job that has not said how long it needs gets whatever time is left.
  const ResourceRequest& request = *job.request;
  Duration needed = request.least_time > Duration() ? request.least_time : request.time_limit;
  if (needed == Duration() || needed >= kUnlimited) needed = std::chrono::minutes(1);
  return job.spec->deadline - needed + Duration(1);
}

Time WarningTime(const Job& job, Time now) {
  // However early --signal asks for it, a script gets this long to set its trap.
  constexpr Duration kEarliest(5);
  const WarningSignal& signal = job.spec->warning_signal;
  // A warning of preemption is sent when the grace time begins, so only the time limit counts here.
  const Time due = job.attempt->preempt_time == kNoTime ? job.DueTime(now) : job.LimitTime(now);
  if (signal.number == 0 || job.attempt->warned || due == kNever) return kNever;
  return std::max(due - signal.lead, job.attempt->start_time + kEarliest);
}

Duration OverTimeLimitOf(const Cluster& cluster, Text partition) {
  const Partition* found = cluster.FindPartition(partition);
  return (found == nullptr ? std::nullopt : found->over_time_limit)
      .value_or(cluster.settings.over_time_limit);
}

Time TimeoutTime(const Cluster& cluster, const Job& job, Time now) {
  const Duration over_time = OverTimeLimitOf(cluster, job.attempt->allocation->partition);
  if (job.time_limit >= kUnlimited || over_time >= kUnlimited) return CutoffTime(job);
  return std::min(job.LimitTime(now) + over_time, CutoffTime(job));
}

uint32_t NextMailPercent(const Job& job) {
  for (const uint32_t percent : {50U, 80U, 90U}) {
    if (percent > job.attempt->mailed_percent &&
        absl::StrContains(job.spec->mail_type, absl::StrCat("TIME_LIMIT_", percent)))
      return percent;
  }
  return 0;
}

Time MailTime(const Job& job, Time now) {
  const uint32_t percent =
      job.spec->mail_type.empty() || job.time_limit >= kUnlimited ? 0 : NextMailPercent(job);
  return percent == 0 ? kNever : job.LimitTime(now) - (job.time_limit * (100 - percent) / 100);
}

Time SwitchWaitEnd(const Settings& settings, const Job& job) {
  const ResourceRequest& request = *job.request;
  if (request.switches == 0 || request.switch_wait_is_over || job.accrue_time == kNoTime)
    return kNever;
  return job.accrue_time +
         std::clamp(request.switch_wait.value_or(kUnlimited), Duration(), settings.max_switch_wait);
}

Time GiveUpTime(const Job& job) {
  if (!job.attempt) return job.WaitsToResume() ? job.recovery->give_up_at : kNever;
  Time time = kNever;
  for (const Departure& departure : job.attempt->departures) {
    if (departure.AwaitsReplacement()) time = std::min(time, departure.give_up_at);
  }
  return time;
}

Time NextDue(const Cluster& cluster, const Job& job, Time now) {
  // The time limit begins anew once the job's nodes are up.
  if (job.attempt && job.attempt->phase == Phase::kBooting) return CutoffTime(job);
  if (job.state == JobState::kRunning) {
    return std::min({WarningTime(job, now), MailTime(job, now), GiveUpTime(job),
                     TimeoutTime(cluster, job, now),
                     job.attempt->exempt_until > now ? job.attempt->exempt_until : kNever});
  }
  if (job.state == JobState::kSuspended) return CutoffTime(job);
  if (job.state != JobState::kPending) return kNever;
  Time due = std::min({TooLateTime(job), job.begin_time > now ? job.begin_time : kNever,
                       SwitchWaitEnd(cluster.settings, job), GiveUpTime(job)});
  for (const Dependency& term : job.dependencies.terms) {
    if (term.verdict == Verdict::kUnfulfilled && term.not_before != kNoTime)
      due = std::min(due, term.not_before);
  }
  return due;
}

Duration RestartDelay(uint32_t quick_restarts) {
  constexpr uint32_t kFree = 2;
  constexpr Duration kFirst(5);
  constexpr Duration kLongest = std::chrono::minutes(5);
  if (quick_restarts <= kFree) return {};
  return std::min(kFirst * (1U << std::min(quick_restarts - kFree - 1, 8U)), kLongest);
}

}  // namespace weft
