#include "core/attempts/lifecycle.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/admin/reservations.h"
#include "core/attempts/extern_steps.h"
#include "core/attempts/hooks.h"
#include "core/attempts/orders.h"
#include "core/attempts/steps.h"
#include "core/jobs/dependents.h"
#include "core/jobs/mail.h"
#include "core/jobs/retry.h"
#include "policy/billing.h"
#include "sched/placement/assignment.h"
#include "state/timing.h"

namespace weft {
namespace {

Allocation Allocate(const Snapshot& live, const JobClass& job_class, const Booking& booking) {
  Allocation allocation{booking.shape->partition->name, {}, job_class.licenses};
  for (const NodeClaim& node_claim : booking.claim.nodes) {
    std::vector<Neighbour> neighbours;
    for (const NodeJob& running : live.node(node_claim.node).jobs) {
      const Job& other = *live.FindJob(running.job);
      neighbours.push_back({&other.attempt->allocation->nodes[running.position],
                            other.state == JobState::kSuspended});
    }
    allocation.nodes.push_back(AssignIds(*live.layout, node_claim, neighbours));
  }
  allocation.billing = Billing(*booking.shape->partition, live.cluster().settings.priority.billing,
                               TresOf(allocation));
  return allocation;
}

JobState FinalState(const Job& job, const StepResult& result) {
  const JobState ordered = job.attempt->outcome;
  // What a person asked for stands. A limit or a failure that came after the job's own end does
  // not.
  if (ordered == JobState::kCancelled || ordered == JobState::kRequeued) return ordered;
  // So does preemption, however the job ends in its grace time.
  if (job.attempt->preempt_time != kNoTime && result.end_time >= job.attempt->preempt_time)
    return JobState::kPreempted;
  if (ordered != JobState::kPending && (result.stopped || result.lost)) return ordered;
  if (result.lost || result.stopped)
    return JobState::kNodeFail;  // Stopped: by its node's shutdown.
  if (result.out_of_memory || job.attempt->steps_result.out_of_memory)
    return JobState::kOutOfMemory;
  const bool clean = result.exit_code == 0 && result.signal == 0 && result.launch_error.empty();
  return clean ? JobState::kCompleted : JobState::kFailed;
}

void Resume(Job& job, Time now) {
  EditAttempt(job, [now](Attempt& attempt) {
    attempt.suspended += now - attempt.suspend_time;
    attempt.suspend_time = now;
    if (attempt.preempt_time == kNoTime) attempt.preempted_by = kNoJob;
  });
}

void Bill(State& state, const Job& job, Time until) {
  state.usage_tracker().Bill(state.cluster().settings, job,
                             *state.live().jobs.Find(job.id.value())->charge, until);
}

// A shepherd that merely vanished may have left the job's work done, so that is not run again.
bool RunsAgain(const State& state, const Job& job, JobState outcome) {
  const Attempt& attempt = *job.attempt;
  const bool interrupted =
      outcome == JobState::kPreempted
          ? attempt.requeue_on_preemption
          : outcome == JobState::kNodeFail &&
                (attempt.outcome == JobState::kNodeFail || attempt.result.stopped);
  return outcome == JobState::kRequeued ||
         (interrupted && MayRequeue(state.cluster().settings, job));
}

void WakePending(State& state, Job job) {
  if (TooLateTime(job) <= state.now()) return EndJob(state, std::move(job), JobState::kDeadline);
  for (Dependency& term : job.dependencies.terms) {
    if (term.verdict == Verdict::kUnfulfilled && term.not_before != kNoTime &&
        term.not_before <= state.now()) {
      term.verdict = Verdict::kSatisfied;
    }
  }
  state.Put(std::move(job));
}

}  // namespace

bool MayRequeue(const Settings& settings, const Job& job) {
  return !job.spec->interactive && job.spec->requeue.value_or(settings.requeue);
}

void StartJob(State& state, JobId id, const Booking& booking, uint32_t priority) {
  const JobEntry& entry = *state.live().jobs.Find(id.value());
  auto allocation = std::make_shared<Allocation>(Allocate(state.live(), *entry.job_class, booking));
  Job job = entry.job;
  const PartitionChoice& choice = entry.job_class->ChoiceOf(booking.shape);
  job.requested = choice.fit->footprint;
  const Duration exempt = choice.effective->preemptibility.exempt_time;
  if (job.IsArray()) {
    // The dependency is met, so the other tasks need not copy its terms each time that one starts.
    if (!job.dependencies.terms.empty()) {
      job.dependencies = {};
      state.Put(job);
    }
    const IndexSet first = IndexSet::Of(job.array_tasks.front());
    job = state.Detach(std::move(job), first);
  }
  job.state = JobState::kRunning;
  job.time_limit = booking.shape->demand.time_limit;
  job.attempt = std::make_shared<Attempt>(
      Attempt{.allocation = std::move(allocation),
              .start_time = state.now(),
              .priority = priority,
              .exempt_until = exempt > Duration() ? state.now() + exempt : kNoTime,
              .cutoff = CutoffOf(state.live(), job),
              .lease = state.cluster().settings.hosts.lease});
  job.dependencies = {};
  BeginKeepers(state, job);
  BeginPrologs(state, job);
  state.Put(job);
  NotifyDependents(state, job);
  MailBegin(state, job);
  if (HasScript(job)) SendLaunch(state, job);
}

void StopJob(State& state, Job job, JobState outcome) {
  if (job.state == JobState::kSuspended) Resume(job, state.now());
  job.state = JobState::kCompleting;
  EditAttempt(job, [outcome](Attempt& attempt) { attempt.outcome = outcome; });
  SendToAll(state, job, StopOrder(state, job));
  if (!HasScript(job) && !job.attempt->script_ended) {
    EditAttempt(job, [](Attempt& attempt) {
      attempt.script_ended = true;
      attempt.result.stopped = true;
    });
  }
  const StepResult result = job.attempt->result;
  if (job.attempt->script_ended && job.attempt->steps.empty())
    return FinishRun(state, std::move(job), result);
  state.Put(std::move(job));
}

void ReplaceWarning(Job& job, Text start, Text rest) {
  auto spec = std::make_shared<JobSpec>(*job.spec);
  std::erase_if(spec->warnings,
                [start](const std::string& warning) { return absl::StartsWith(warning, start); });
  spec->warnings.push_back(absl::StrCat(start, rest));
  job.spec = std::move(spec);
}

void StopForNodeFault(State& state, Job job, const std::string& cause) {
  const bool requeue = MayRequeue(state.cluster().settings, job);
  EditAttempt(job, [&cause](Attempt& attempt) { attempt.result.launch_error = cause; });
  ReplaceWarning(job, requeue ? "requeued after a " : "failed after a ", cause);
  StopJob(state, std::move(job), requeue ? JobState::kRequeued : JobState::kFailed);
}

void EndJob(State& state, Job job, JobState outcome) {
  job.state = outcome;
  if (job.end_time == kNoTime) job.end_time = state.now();
  state.Put(job);
  MailEnd(state, job);
  NotifyDependents(state, job);
}

void FinishRun(State& state, Job job, StepResult result) {
  const bool stopping = job.state == JobState::kCompleting;
  // The node's clock tells when a job ended while the controller was away, but it may be wrong.
  const Time latest = std::max(state.now(), job.attempt->start_time);
  result.end_time = result.end_time == kNoTime || (stopping && result.stopped &&
                                                   result.end_time < job.attempt->preempt_time)
                        ? latest
                        : std::clamp(result.end_time, job.attempt->start_time, latest);
  const Time end = std::clamp(job.attempt->steps_result.end_time, result.end_time, latest);
  if (job.state == JobState::kSuspended) Resume(job, std::max(end, job.attempt->suspend_time));
  job.state = JobState::kCompleting;
  EditAttempt(job, [&result](Attempt& attempt) {
    attempt.result = result;
    attempt.script_ended = true;
  });
  if (!job.attempt->steps.empty() && !stopping) SendToAll(state, job, StopOrder(state, job));
  if (!job.attempt->steps.empty() || !job.attempt->prologs.empty())
    return state.Put(std::move(job));
  StopKeepers(state, job);
  if (!job.attempt->epilogs.empty() || BeginEpilogs(state, job) || !job.attempt->keepers.empty())
    return state.Put(std::move(job));

  const JobState outcome = FinalState(job, result);
  job.end_time = end;
  Bill(state, job, end);
  const std::optional<Job> larger = Enlarged(state, job, outcome);
  if (!larger && !RunsAgain(state, job, outcome)) return EndJob(state, std::move(job), outcome);
  job.state = outcome;
  state.KeepEarlierAttempt(job);
  MailRequeue(state, job);
  if (larger) job = *larger;
  RequeueJob(state, std::move(job));
}

void RequeueJob(State& state, Job job) {
  const bool quick = job.attempt && job.Elapsed(state.now()) < kQuickAttempt;
  job.quick_restarts = quick ? job.quick_restarts + 1 : 0;
  job.begin_time = state.now() + RestartDelay(job.quick_restarts);
  job.state = JobState::kPending;
  job.end_time = kNoTime;
  job.cancelled_by.reset();
  job.accrue_time = kNoTime;
  job.attempt = nullptr;
  job.dependencies = {};
  ++job.restarts;
  state.Put(job);
  NotifyDependents(state, job);
}

void SetSuspended(State& state, Job job, bool suspended) {
  if (suspended) {
    Bill(state, job, state.now());
    EditAttempt(job, [&state](Attempt& attempt) { attempt.suspend_time = state.now(); });
  } else {
    Resume(job, state.now());
  }
  job.state = suspended ? JobState::kSuspended : JobState::kRunning;
  const Order order{.kind = suspended ? OrderKind::kSuspend : OrderKind::kResume};
  SendToAll(state, job, order);
  SendToKeepers(state, job, order);
  state.Put(std::move(job));
}

void SignalJob(State& state, const Job& job, int32_t signal, SignalScope scope) {
  const Order order{.kind = OrderKind::kSignal, .signal = signal, .scope = scope};
  // With no step to take it, the script's shepherd says so in the job's log.
  if (scope != SignalScope::kSteps || job.attempt->steps.empty()) SendToScript(state, job, order);
  if (scope == SignalScope::kBatchShell) return;
  for (const Step& step : job.attempt->steps) {
    if (step.label != kInteractiveStep || scope == SignalScope::kEverything)
      SendToStep(state, job, step, order);
  }
}

void SendWarning(State& state, Job& job) {
  const WarningSignal& signal = job.spec->warning_signal;
  SignalJob(state, job, signal.number,
            signal.to_batch_shell ? SignalScope::kBatchShell : SignalScope::kSteps);
  EditAttempt(job, [](Attempt& attempt) { attempt.warned = true; });
}

void WakeJob(State& state, Job job) {
  if (job.state == JobState::kPending) return WakePending(state, std::move(job));
  if (MailTime(job, state.now()) <= state.now()) {
    const uint32_t percent = NextMailPercent(job);
    MailProgress(state, job, percent);
    EditAttempt(job, [percent](Attempt& attempt) { attempt.mailed_percent = percent; });
    return state.Put(std::move(job));
  }
  if (WarningTime(job, state.now()) <= state.now()) SendWarning(state, job);
  if (TimeoutTime(state.cluster().settings, job, state.now()) > state.now())
    return state.Put(std::move(job));
  const JobState outcome =
      job.attempt->preempt_time == kNoTime ? JobState::kTimeout : JobState::kPreempted;
  StopJob(state, std::move(job), outcome);
}

}  // namespace weft
