#include "core/lifecycle.h"

#include <algorithm>

#include "core/dependents.h"
#include "core/mail.h"
#include "core/orders.h"
#include "core/steps.h"
#include "core/timing.h"
#include "sched/assignment.h"

namespace weft {
namespace {

Allocation Allocate(const Snapshot& live, const JobClass& job_class, const Booking& booking) {
  Allocation allocation{booking.shape->partition->name, {}, job_class.licenses};
  for (const Share& share : booking.claim.shares) {
    std::vector<Neighbour> neighbours;
    for (const Tenant& tenant : live.node(share.node).tenants) {
      const Job& other = *live.FindJob(tenant.job);
      neighbours.push_back(
          {&other.run->allocation->nodes[tenant.position], other.state == JobState::kSuspended});
    }
    allocation.nodes.push_back(AssignIds(*live.layout, share, neighbours));
  }
  return allocation;
}

JobState FinalState(const Job& job, const RunResult& result) {
  const JobState ordered =
      job.state == JobState::kCompleting ? job.run->outcome : JobState::kPending;
  // What a person asked for stands. A limit or a failure that came after the job's own end does
  // not.
  if (ordered == JobState::kCancelled || ordered == JobState::kRequeued) return ordered;
  if (ordered != JobState::kPending && (result.stopped || result.lost)) return ordered;
  if (result.lost || result.stopped)
    return JobState::kNodeFail;  // Stopped: by its node's shutdown.
  if (result.out_of_memory || job.run->steps_result.out_of_memory) return JobState::kOutOfMemory;
  const bool clean = result.exit_code == 0 && result.signal == 0 && result.launch_error.empty();
  return clean ? JobState::kCompleted : JobState::kFailed;
}

void Resume(Job& job, Time now) {
  EditRun(job, [now](Run& run) {
    run.suspended += now - run.suspend_time;
    run.suspend_time = now;
  });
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

void StartJob(State& state, JobId id, const Booking& booking) {
  const JobEntry& entry = *state.live().jobs.Find(id.value());
  auto allocation = std::make_shared<Allocation>(Allocate(state.live(), *entry.job_class, booking));
  Job job = entry.job;
  for (const PartitionChoice& choice : entry.job_class->choices) {
    if (choice.shape && &*choice.shape == booking.shape) job.requested = choice.footprint;
  }
  if (job.IsArray()) {
    const IndexSet first = IndexSet::Of(job.array_tasks.front());
    job = state.Detach(std::move(job), first);
  }
  job.state = JobState::kRunning;
  job.time_limit = booking.shape->demand.time_limit;
  job.run =
      std::make_shared<Run>(Run{.allocation = std::move(allocation), .start_time = state.now()});
  job.dependencies = {};
  state.Put(job);
  NotifyDependents(state, job);
  MailBegin(state, job);
  if (HasScript(job)) SendLaunch(state, job);
}

void StopJob(State& state, Job job, JobState outcome) {
  if (job.state == JobState::kSuspended) Resume(job, state.now());
  job.state = JobState::kCompleting;
  EditRun(job, [outcome](Run& run) { run.outcome = outcome; });
  SendToAll(state, job, StopOrder(state, job));
  if (job.spec->interactive && !job.run->script_ended) {
    EditRun(job, [](Run& run) {
      run.script_ended = true;
      run.result.stopped = true;
    });
  }
  const RunResult result = job.run->result;
  if (job.run->script_ended && job.run->steps.empty())
    return FinishRun(state, std::move(job), result);
  state.Put(std::move(job));
}

void EndJob(State& state, Job job, JobState outcome) {
  job.state = outcome;
  if (job.end_time == kNoTime) job.end_time = state.now();
  state.Put(job);
  MailEnd(state, job);
  NotifyDependents(state, job);
}

void FinishRun(State& state, Job job, const RunResult& result) {
  if (!job.run->steps.empty()) {
    const bool stopping = job.state == JobState::kCompleting;
    if (job.state == JobState::kSuspended) Resume(job, state.now());
    job.state = JobState::kCompleting;
    EditRun(job, [&result](Run& run) {
      run.result = result;
      run.script_ended = true;
    });
    if (!stopping) SendToAll(state, job, StopOrder(state, job));
    return state.Put(std::move(job));
  }
  const JobState outcome = FinalState(job, result);
  // A shepherd that merely vanished may have left the job's work done, so that is not run again.
  const bool again = outcome == JobState::kRequeued ||
                     (outcome == JobState::kNodeFail &&
                      (job.run->outcome == JobState::kNodeFail || result.stopped) &&
                      MayRequeue(state.cluster().settings, job));
  // The node's clock tells when a job ended while the controller was away, but it may be wrong.
  const Time latest = std::max(state.now(), job.run->start_time);
  const Time reported = std::max(result.end_time, job.run->steps_result.end_time);
  job.end_time =
      result.end_time == kNoTime ? latest : std::clamp(reported, job.run->start_time, latest);
  if (job.state == JobState::kSuspended) Resume(job, std::max(job.end_time, job.run->suspend_time));
  EditRun(job, [&result](Run& run) { run.result = result; });
  if (!again) return EndJob(state, std::move(job), outcome);
  job.state = outcome;
  state.KeepEarlierRun(job);
  MailRequeue(state, job);
  RequeueJob(state, std::move(job));
}

void RequeueJob(State& state, Job job) {
  const bool quick = job.run && job.Elapsed(state.now()) < kQuickRun;
  job.quick_restarts = quick ? job.quick_restarts + 1 : 0;
  job.begin_time = state.now() + RestartDelay(job.quick_restarts);
  job.state = JobState::kPending;
  job.end_time = kNoTime;
  job.cancelled_by.reset();
  job.run = nullptr;
  job.dependencies = {};
  ++job.restarts;
  state.Put(job);
  NotifyDependents(state, job);
}

void SetSuspended(State& state, Job job, bool suspended) {
  if (suspended) {
    EditRun(job, [&state](Run& run) { run.suspend_time = state.now(); });
  } else {
    Resume(job, state.now());
  }
  job.state = suspended ? JobState::kSuspended : JobState::kRunning;
  SendToAll(state, job, {.kind = suspended ? OrderKind::kSuspend : OrderKind::kResume});
  state.Put(std::move(job));
}

void SignalJob(State& state, const Job& job, int32_t signal, SignalScope scope) {
  const Order order{.kind = OrderKind::kSignal, .signal = signal, .scope = scope};
  // With no step to take it, the script's shepherd says so in the job's log.
  if (scope != SignalScope::kSteps || job.run->steps.empty()) SendToScript(state, job, order);
  if (scope == SignalScope::kBatchShell) return;
  for (const Step& step : job.run->steps) {
    if (step.label != kInteractiveStep || scope == SignalScope::kEverything)
      SendToStep(state, job, step, order);
  }
}

void WakeJob(State& state, Job job) {
  if (job.state == JobState::kPending) return WakePending(state, std::move(job));
  if (MailTime(job, state.now()) <= state.now()) {
    const uint32_t percent = NextMailPercent(job);
    MailProgress(state, job, percent);
    EditRun(job, [percent](Run& run) { run.mailed_percent = percent; });
    return state.Put(std::move(job));
  }
  if (WarningTime(job, state.now()) > state.now())
    return StopJob(state, std::move(job), JobState::kTimeout);
  const WarningSignal& signal = job.spec->warning_signal;
  SignalJob(state, job, signal.number,
            signal.to_batch_shell ? SignalScope::kBatchShell : SignalScope::kSteps);
  EditRun(job, [](Run& run) { run.warned = true; });
  state.Put(std::move(job));
}

void RepeatOrders(State& state, JobId id, AgentId agent, std::set<RunId>& known) {
  const Job job = *state.live().FindJob(id);
  std::vector<RunId> runs;
  if (HasScript(job) && state.AgentOf(job) == agent) runs.push_back({id, job.restarts, 0});
  for (const Step& step : job.run->steps) {
    if (RunsOn(state, job, step, agent)) runs.push_back({id, job.restarts, step.id});
  }
  for (const RunId& run : runs) {
    const Step* step = FindStep(job, run.step);
    const bool stopping = job.state == JobState::kCompleting ||
                          (step != nullptr && step->state == JobState::kCompleting);
    const bool launched = known.erase(run) > 0;
    if (stopping && !launched) {
      AcceptEnd(state, agent, {run, {.stopped = true}});
      continue;
    }
    if (!launched)
      step == nullptr ? SendLaunch(state, job) : SendStepLaunch(state, job, *step, agent);
    if (!stopping && job.run->suspend_time == kNoTime) continue;
    Order order = StopOrder(state, job);
    if (!stopping)
      order.kind = job.state == JobState::kSuspended ? OrderKind::kSuspend : OrderKind::kResume;
    order.run = run;
    state.Send(agent, std::move(order));
  }
}

bool AcceptEnd(State& state, AgentId agent, const Report& report) {
  const Job* job = state.live().FindJob(report.run.job);
  if (job == nullptr || !HoldsNodes(job->state) || job->restarts != report.run.attempt) return true;
  if (const Step* step = FindStep(*job, report.run.step)) {
    if (!RunsOn(state, *job, *step, agent)) return false;
    Job rest = EndStepOn(state, *job, step->id, agent, report.result);
    const RunResult result = rest.run->result;
    if (rest.run->script_ended && rest.run->steps.empty()) {
      FinishRun(state, std::move(rest), result);
    } else {
      state.Put(std::move(rest));
    }
  } else if (report.run.step == 0 && HasScript(*job)) {
    if (state.AgentOf(*job) != agent) return false;
    FinishRun(state, *job, report.result);
  }
  return true;
}

}  // namespace weft
