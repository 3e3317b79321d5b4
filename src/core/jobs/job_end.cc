#include "core/jobs/job_end.h"

#include <algorithm>

#include "core/attempts/auto_resume.h"
#include "core/jobs/cron_jobs.h"
#include "core/jobs/dependents.h"
#include "core/jobs/het_jobs.h"
#include "core/jobs/mail.h"
#include "core/jobs/retry.h"
#include "state/timing.h"

namespace weft {
namespace {

JobState FinalState(const Attempt& attempt) {
  const StepResult& result = attempt.result;
  // A cancellation or a requeue stands, however the script ended.
  if (attempt.outcome == JobState::kCancelled || attempt.outcome == JobState::kRequeued)
    return *attempt.outcome;
  // So does preemption, if the script ended in its grace time.
  if (attempt.preempt_time != kNoTime && result.end_time >= attempt.preempt_time)
    return JobState::kPreempted;
  if (result.stalled) return JobState::kFailed;
  // A time limit or a node's failure counts only if the script had not ended by itself before.
  // A script that was stopped without an order was stopped by its node's shutdown.
  if (result.stopped || result.lost) return attempt.outcome.value_or(JobState::kNodeFail);
  if (result.out_of_memory || attempt.steps_result.out_of_memory) return JobState::kOutOfMemory;
  const bool clean = result.exit_code == 0 && result.signal == 0 && result.launch_error.empty();
  if (clean) return JobState::kCompleted;
  return attempt.is_interrupted ? JobState::kNodeFail : JobState::kFailed;
}

// A job whose shepherd merely vanished may have done its work, so it is not run again.
bool RunsAgain(const State& state, const Job& job, JobState outcome) {
  const Attempt& attempt = *job.attempt;
  const bool node_failed =
      outcome == JobState::kNodeFail &&
      (attempt.outcome == JobState::kNodeFail || attempt.result.stopped || attempt.is_interrupted);
  const bool preempted = outcome == JobState::kPreempted && attempt.requeue_on_preemption;
  return outcome == JobState::kRequeued ||
         ((node_failed || preempted) && MayRequeue(state.cluster().settings, job));
}

// Whether the script has ended by itself with one of these exit codes.
bool ExitedWith(const Job& job, JobState outcome, const IndexSet& codes) {
  const StepResult& result = job.attempt->result;
  return (outcome == JobState::kFailed || outcome == JobState::kCompleted) &&
         !job.spec->interactive && !result.stopped && result.signal == 0 &&
         result.launch_error.empty() && codes.Contains(static_cast<uint32_t>(result.exit_code));
}

// Whether RequeueExit or RequeueExitHold sends the job back to the queue.
bool AsksForRequeue(const Settings& settings, const Job& job, JobState outcome) {
  return ExitedWith(job, outcome, settings.requeue_exit) ||
         ExitedWith(job, outcome, settings.requeue_exit_hold);
}

}  // namespace

bool MayRequeue(const Settings& settings, const Job& job) {
  return !job.spec->interactive && job.spec->requeue.value_or(settings.requeue);
}

void EndJob(State& state, Job job, JobState outcome) {
  job.state = outcome;
  if (job.end_time == kNoTime) job.end_time = state.now();
  state.jobs().Put(job);
  MailEnd(state, job);
  NotifyDependents(state, job);
  EndWaitingComponents(state, job);
}

void RequeueJob(State& state, Job job, Duration delay) {
  const bool quick =
      job.attempt && !job.WaitsToResume() && job.Elapsed(state.now()) < kQuickAttempt;
  job.quick_restarts = quick ? job.quick_restarts + 1 : 0;
  job.begin_time = state.now() + std::max(delay, RestartDelay(job.quick_restarts));
  if (!job.spec->cron.empty() && !job.WaitsToResume())
    job.begin_time = NextCronTime(state.cluster().settings, *job.spec, state.now());
  job.state = JobState::kPending;
  job.end_time = kNoTime;
  job.cancelled_by.reset();
  job.accrue_time = kNoTime;
  if (job.request->reservation_is_magnetic || job.request->switch_wait_is_over) {
    auto request = std::make_shared<ResourceRequest>(*job.request);
    if (std::exchange(request->reservation_is_magnetic, false)) request->reservation.clear();
    request->switch_wait_is_over = false;
    job.request = std::move(request);
  }
  if (!job.spec->requested_reservations.empty()) {
    auto spec = std::make_shared<JobSpec>(*job.spec);
    auto request = std::make_shared<ResourceRequest>(*job.request);
    request->reservation = std::exchange(spec->requested_reservations, {});
    job.spec = std::move(spec);
    job.request = std::move(request);
  }
  if (!job.spec->requested_qos.empty()) {
    auto spec = std::make_shared<JobSpec>(*job.spec);
    spec->qos = std::exchange(spec->requested_qos, {});
    job.spec = std::move(spec);
  }
  if (job.request->exclusive_user) state.TrackUsersEverywhere();
  job.attempt = nullptr;
  job.dependencies = {};
  ++job.restarts;
  state.jobs().Put(job);
  NotifyDependents(state, job);
}

void ConcludeAttempt(State& state, Job job) {
  JobState outcome = FinalState(*job.attempt);
  const Settings& settings = state.cluster().settings;
  job.end_time = job.WorkEndTime(state.now());
  state.Bill(job, job.end_time);
  const bool asks_for_requeue = AsksForRequeue(settings, job, outcome);
  // A cancelled job never runs again, however late in the attempt the cancellation came.
  if (job.cancelled_by) {
    if (asks_for_requeue || RunsAgain(state, job, outcome) || !job.spec->cron.empty())
      outcome = JobState::kCancelled;
    if (outcome != JobState::kCancelled) job.cancelled_by.reset();
    return EndJob(state, std::move(job), outcome);
  }
  const bool is_held = ExitedWith(job, outcome, settings.requeue_exit_hold);
  if (asks_for_requeue) {
    outcome = JobState::kRequeued;
    ReplaceWarning(job, "requeued after its script exited with ",
                   absl::StrCat(job.attempt->result.exit_code, ", which is in ",
                                is_held ? "RequeueExitHold" : "RequeueExit"));
  }
  if (is_held) {
    job.hold = std::max(job.hold, Hold::kByUser);
    job.special_exit = job.attempt->result.exit_code;
  }
  if (HasLostLeader(state, job))
    return EndJob(state, std::move(job),
                  outcome == JobState::kRequeued ? JobState::kCancelled : outcome);
  std::optional<Job> next = ReadyToResume(state, job, outcome);
  if (!next) next = Enlarged(state, job, outcome);
  const bool is_done = !next && !RunsAgain(state, job, outcome);
  if (is_done && job.spec->cron.empty()) return EndJob(state, std::move(job), outcome);
  job.state = outcome;
  state.batch().KeepEarlierAttempt(job);
  is_done ? MailEnd(state, job) : MailRequeue(state, job);
  // As in Slurm. Such a script usually waits for something outside the cluster.
  constexpr Duration kExitDelay = std::chrono::minutes(2);
  RequeueJob(state, next.value_or(job), asks_for_requeue ? kExitDelay : Duration());
}

}  // namespace weft
