#include "core/lifecycle.h"

#include <algorithm>

#include "core/dependents.h"
#include "core/timing.h"
#include "sched/assignment.h"

namespace weft {
namespace {

template <typename Edit>
void EditRun(Job& job, Edit edit) {
  auto run = std::make_shared<Run>(*job.run);
  edit(*run);
  job.run = std::move(run);
}

void Send(State& state, const Job& job, Order order) {
  order.run = {job.id, job.restarts};
  state.Send(state.AgentOf(job), std::move(order));
}

void SendLaunch(State& state, Job job) {
  const Settings& settings = state.cluster().settings;
  job.dependencies = {};
  const auto node = state.cluster().FindNode(job.run->allocation->nodes.front().node);
  const uint32_t node_cpus = node ? state.cluster().nodes[*node].cpus : 0;
  const auto launch = std::make_shared<Launch>(
      Launch{std::move(job), settings.cluster_name, node_cpus, settings.append_output,
             settings.propagated_limits, settings.withheld_limits});
  Send(state, launch->job,
       {.kind = OrderKind::kLaunch, .kill_wait = settings.kill_wait, .launch = launch});
}

Text StopCause(JobState outcome) {
  if (outcome == JobState::kTimeout) return "DUE TO TIME LIMIT";
  if (outcome == JobState::kRequeued) return "DUE TO JOB REQUEUE";
  return outcome == JobState::kNodeFail ? "DUE TO NODE FAILURE" : "";
}

void SendStop(State& state, const Job& job) {
  Send(state, job,
       {.kind = OrderKind::kStop,
        .kill_wait = state.cluster().settings.kill_wait,
        .cause = std::string(StopCause(job.run->outcome))});
}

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
  if (result.out_of_memory) return JobState::kOutOfMemory;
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
  return job.spec->requeue.value_or(settings.requeue);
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
  SendLaunch(state, std::move(job));
}

void StopJob(State& state, Job job, JobState outcome) {
  if (job.state == JobState::kSuspended) Resume(job, state.now());
  job.state = JobState::kCompleting;
  EditRun(job, [outcome](Run& run) { run.outcome = outcome; });
  SendStop(state, job);
  state.Put(std::move(job));
}

void EndJob(State& state, Job job, JobState outcome) {
  job.state = outcome;
  if (job.end_time == kNoTime) job.end_time = state.now();
  state.Put(job);
  NotifyDependents(state, job);
}

void FinishRun(State& state, Job job, const RunResult& result) {
  const JobState outcome = FinalState(job, result);
  // A shepherd that merely vanished may have left the job's work done, so that is not run again.
  const bool again =
      outcome == JobState::kRequeued ||
      (outcome == JobState::kNodeFail && (job.state == JobState::kCompleting || result.stopped) &&
       MayRequeue(state.cluster().settings, job));
  // The node's clock tells when a job ended while the controller was away, but it may be wrong.
  const Time latest = std::max(state.now(), job.run->start_time);
  job.end_time = result.end_time == kNoTime
                     ? latest
                     : std::clamp(result.end_time, job.run->start_time, latest);
  if (job.state == JobState::kSuspended) Resume(job, std::max(job.end_time, job.run->suspend_time));
  EditRun(job, [&result](Run& run) { run.result = result; });
  if (!again) return EndJob(state, std::move(job), outcome);
  job.state = outcome;
  state.KeepEarlierRun(job);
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
  Send(state, job, {.kind = suspended ? OrderKind::kSuspend : OrderKind::kResume});
  state.Put(std::move(job));
}

void SignalJob(State& state, const Job& job, int32_t signal, SignalScope scope) {
  Send(state, job, {.kind = OrderKind::kSignal, .signal = signal, .scope = scope});
}

void WakeJob(State& state, Job job) {
  if (job.state == JobState::kPending) return WakePending(state, std::move(job));
  if (WarningTime(job, state.now()) > state.now())
    return StopJob(state, std::move(job), JobState::kTimeout);
  const WarningSignal& signal = job.spec->warning_signal;
  SignalJob(state, job, signal.number,
            signal.to_batch_shell ? SignalScope::kBatchShell : SignalScope::kSteps);
  EditRun(job, [](Run& run) { run.warned = true; });
  state.Put(std::move(job));
}

void RepeatOrders(State& state, const Job& job, bool launched) {
  if (job.state == JobState::kCompleting) {
    if (launched) return SendStop(state, job);
    return FinishRun(state, job, {.stopped = true});
  }
  if (!launched) SendLaunch(state, job);
  if (job.run->suspend_time != kNoTime) {
    Send(state, job,
         {.kind = job.state == JobState::kSuspended ? OrderKind::kSuspend : OrderKind::kResume});
  }
}

}  // namespace weft
