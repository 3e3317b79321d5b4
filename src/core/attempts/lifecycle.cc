#include "core/attempts/lifecycle.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/text.h"
#include "core/admin/reservations.h"
#include "core/attempts/advance.h"
#include "core/attempts/auto_resume.h"
#include "core/attempts/hooks.h"
#include "core/attempts/orders.h"
#include "core/jobs/dependents.h"
#include "core/jobs/job_end.h"
#include "core/jobs/mail.h"
#include "policy/billing.h"
#include "sched/placement/assignment.h"
#include "state/timing.h"

namespace weft {
namespace {

NodeAllocation AllocateNode(const Snapshot& live, const NodeClaim& node_claim) {
  std::vector<Neighbour> neighbours;
  for (const NodeJob& running : live.node(node_claim.node).jobs) {
    const Job& other = *live.FindJob(running.job);
    neighbours.push_back(
        {&other.attempt->allocation->nodes[running.slot], other.state == JobState::kSuspended});
  }
  return AssignIds(*live.layout, node_claim, neighbours);
}

Allocation Allocate(const Snapshot& live, const JobClass& job_class, const Booking& booking) {
  Allocation allocation{
      booking.shape->partition->name, {}, job_class.ChoiceOf(booking.shape).fit->licenses};
  for (const NodeClaim& node_claim : booking.claim.nodes)
    allocation.nodes.push_back(AllocateNode(live, node_claim));
  if (const Eligibility& eligible = *booking.shape->eligible; eligible.last_quota_is_batch_host) {
    const std::vector<NodeClaim>& claimed = booking.claim.nodes;
    const auto suitable = std::ranges::find_if(claimed, [&eligible](const NodeClaim& each) {
      return std::ranges::binary_search(eligible.quotas.back().nodes, each.node);
    });
    const auto host = allocation.nodes.begin() + (suitable - claimed.begin());
    if (host != allocation.nodes.end()) std::rotate(allocation.nodes.begin(), host, host + 1);
  }
  allocation.billing = Billing(*booking.shape->partition, live.cluster().settings.priority.billing,
                               TresOf(allocation));
  return allocation;
}

// The limit with which a job starts, which never reaches past its deadline.
Duration StartingLimit(const Job& job, const Booking& booking, Time now) {
  const Duration limit = booking.shortened_limit > Duration() ? booking.shortened_limit
                                                              : booking.shape->demand.time_limit;
  if (job.spec->deadline == kNoTime) return limit;
  return std::min<Duration>(limit,
                            std::chrono::floor<std::chrono::minutes>(job.spec->deadline - now));
}

std::string DefaultCpuBinding(const Cluster& cluster, const Booking& booking) {
  const auto binding_of = [&cluster](const NodeClaim& each) -> const std::string& {
    return cluster.nodes[each.node].cpu_binding;
  };
  const std::vector<NodeClaim>& nodes = booking.claim.nodes;
  const bool nodes_agree =
      std::ranges::adjacent_find(nodes, std::not_equal_to(), binding_of) == nodes.end();
  return nodes_agree && !binding_of(nodes.front()).empty()
             ? binding_of(nodes.front())
             : cluster.FindPartition(booking.shape->partition->name)->cpu_binding;
}

// Notes what has been chosen for the job as it starts. Its QOS takes the place of a list of
// several.
void SettleSpec(const Snapshot& live, const EffectiveLimits& effective, const Booking& booking,
                Job& job) {
  const AccountTree& tree = *live.accounts;
  JobSpec chosen{.default_cpu_binding = DefaultCpuBinding(live.cluster(), booking)};
  SetAccountingIds(tree, effective, chosen);
  const auto choices = [](auto& spec) {
    return std::tie(spec.association_id, spec.qos_id, spec.default_cpu_binding);
  };
  const bool lists_qos = absl::StrContains(job.spec->qos, ',');
  if (!lists_qos && choices(std::as_const(chosen)) == choices(*job.spec)) return;
  auto spec = std::make_shared<JobSpec>(*job.spec);
  choices(*spec) = choices(chosen);
  if (lists_qos) {
    spec->requested_qos = spec->qos;
    spec->qos =
        effective.qos == kNoHolder ? SplitList(spec->qos).front() : tree.qos[effective.qos].name;
  }
  job.spec = std::move(spec);
}

// Names the reservation in which the job starts, if it named none or several.
void SettleReservation(const Reservations& all, const Shape& shape, Job& job) {
  const bool named_several = absl::StrContains(job.request->reservation, ',');
  if (!shape.magnetic && !named_several) return;
  auto request = std::make_shared<ResourceRequest>(*job.request);
  if (named_several) {
    auto spec = std::make_shared<JobSpec>(*job.spec);
    spec->requested_reservations = request->reservation;
    job.spec = std::move(spec);
  }
  request->reservation = FindReservationById(all, shape.reservation_id)->name;
  request->reservation_is_magnetic = shape.magnetic;
  job.request = std::move(request);
}

void WakePending(State& state, Job job) {
  if (TooLateTime(job) <= state.now()) return EndJob(state, std::move(job), JobState::kDeadline);
  if (SwitchWaitEnd(state.cluster().settings, job) <= state.now()) {
    auto request = std::make_shared<ResourceRequest>(*job.request);
    request->switch_wait_is_over = true;
    job.request = std::move(request);
  }
  for (Dependency& term : job.dependencies.terms) {
    if (term.verdict == Verdict::kUnfulfilled && term.not_before != kNoTime &&
        term.not_before <= state.now()) {
      term.verdict = Verdict::kSatisfied;
    }
  }
  state.jobs().Put(std::move(job));
}

}  // namespace

JobId StartJob(State& state, JobId id, const Booking& booking, uint32_t priority) {
  const JobEntry& entry = *state.live().jobs.Find(id.value());
  auto allocation =
      std::make_shared<Allocation>(Allocate(state.live(), *state.live().ClassOf(entry), booking));
  Job job = entry.job;
  const PartitionChoice& choice = state.live().ClassOf(entry)->ChoiceOf(booking.shape);
  job.requested = choice.fit->footprint;
  const std::shared_ptr<const EffectiveLimits> effective = choice.effective;
  const Duration exempt = effective->preemptibility.exempt_time;
  if (job.IsArray()) {
    // The dependency is met, so the other tasks need not copy its terms each time that one starts.
    if (!job.dependencies.terms.empty()) {
      job.dependencies = {};
      state.jobs().Put(job);
    }
    const IndexSet first = IndexSet::Of(job.array_tasks.front());
    job = state.jobs().Detach(std::move(job), first);
  }
  SettleReservation(*state.live().reservations, *booking.shape, job);
  NoteResumption(job, state.now());
  job.state = StateIn(Phase::kBooting);
  job.time_limit = StartingLimit(job, booking, state.now());
  SettleSpec(state.live(), *effective, booking, job);
  job.dependencies = {};
  auto attempt = std::make_shared<Attempt>(
      Attempt{{.allocation = std::move(allocation),
               .start_time = state.now(),
               .priority = priority,
               .cutoff = CutoffOf(state.live(), job),
               .lease = state.cluster().settings.hosts.job_lease,
               .exempt_until = exempt > Duration() ? state.now() + exempt : kNoTime,
               .was_backfilled = booking.is_backfill}});
  job.attempt = attempt;
  job.special_exit.reset();
  for (Slot slot = 0; slot < attempt->allocation->nodes.size(); ++slot) {
    const bool has_gpus = !attempt->allocation->nodes[slot].Gpus().empty();
    attempt->nodes.Set(slot,
                       {.gpu_activity = has_gpus ? GpuActivity::kBusy : GpuActivity::kNoGpus});
  }
  // Power saving wakes each node that is off and has a job.
  if (std::ranges::any_of(booking.claim.nodes, [&state](const NodeClaim& each) {
        return state.live().node(each.node).NeedsBoot();
      }))
    state.nodes().RequestUpkeep(state.now());
  attempt->controller_prolog_runs =
      !state.cluster().settings.hooks.controller_prolog.programs.empty();
  if (attempt->controller_prolog_runs) JobHooks(state, job).RunOnController(StepKind::kProlog);
  job.spec->reboots_nodes ? state.jobs().Put(job) : AdvanceAllNodes(state, job);
  NotifyDependents(state, job);
  MailBegin(state, job);
  return job.id;
}

void ReplaceNode(State& state, JobId id, Slot lost, const NodeClaim& node_claim) {
  JoinReplacement(state, *state.live().FindJob(id), lost, AllocateNode(state.live(), node_claim));
}

void StopJob(State& state, Job job, JobState outcome, StopCause cause) {
  EditAttempt(job, [outcome, cause](Attempt& attempt) {
    attempt.outcome = outcome;
    if (cause != StopCause::kNone) attempt.stop_cause = cause;
  });
  if (!job.attempt->IsEnding()) return Advance(state, std::move(job), {.wanted = Phase::kStopping});
  SendToScriptAndSteps(state, job, StopOrder(state, job));
  AdvanceAllNodes(state, std::move(job));
}

void StopForNodeFault(State& state, Job job, const std::string& cause) {
  const bool requeue = MayRequeue(state.cluster().settings, job);
  EditAttempt(job, [&cause](Attempt& attempt) { attempt.result.launch_error = cause; });
  ReplaceWarning(job, requeue ? "requeued after a " : "failed after a ", cause);
  StopJob(state, std::move(job), requeue ? JobState::kRequeued : JobState::kFailed);
}

void RecordScriptEnd(Job& job, StepResult result, Time now) {
  EditAttempt(job, [&result, now](Attempt& attempt) {
    // The node's clock tells when a job ended while the controller was away, but it may be wrong.
    const Time latest = std::max(now, attempt.start_time);
    const bool stopped_before_preemption =
        attempt.IsEnding() && result.stopped && result.end_time < attempt.preempt_time;
    result.end_time = result.end_time == kNoTime || stopped_before_preemption
                          ? latest
                          : std::clamp(result.end_time, attempt.start_time, latest);
    attempt.result = std::move(result);
    attempt.script = ScriptState::kEnded;
  });
}

void FinishScript(State& state, Job job, StepResult result) {
  static constexpr std::array<Slot, 1> kBatchHost = {0};
  RecordScriptEnd(job, std::move(result), state.now());
  const auto wanted = job.attempt->IsEnding() ? std::nullopt : std::optional(Phase::kStopping);
  Advance(state, std::move(job), {wanted, kBatchHost});
}

void SetSuspended(State& state, Job job, bool suspended) {
  Advance(state, std::move(job), {.wanted = suspended ? Phase::kSuspended : Phase::kRunning});
}

void SignalJob(State& state, const Job& job, int32_t signal, SignalScope scope) {
  const Order order{.kind = OrderKind::kSignal, .signal = signal, .scope = scope};
  // If no step can take the signal, the script's shepherd says so in the job's log.
  if (scope != SignalScope::kSteps || job.attempt->steps.empty()) SendToScript(state, job, order);
  if (scope == SignalScope::kBatchShell) return;
  for (const auto& step : job.attempt->steps) {
    if (step->label != kInteractiveStep || scope == SignalScope::kEverything)
      SendToStep(state, job, *step, order);
  }
}

void SendWarning(State& state, Job& job) {
  const WarningSignal& signal = job.spec->warning_signal;
  SignalJob(state, job, signal.number,
            signal.to_batch_shell ? SignalScope::kBatchShell : SignalScope::kSteps);
  EditAttempt(job, [](Attempt& attempt) { attempt.warned = true; });
}

void WakeJob(State& state, Job job) {
  if (GiveUpTime(job) <= state.now() && job.state != JobState::kSuspended)
    return GiveUpResuming(state, std::move(job));
  if (job.state == JobState::kPending) return WakePending(state, std::move(job));
  if (MailTime(job, state.now()) <= state.now()) {
    const uint32_t percent = NextMailPercent(job);
    MailProgress(state, job, percent);
    EditAttempt(job, [percent](Attempt& attempt) { attempt.mailed_percent = percent; });
    return state.jobs().Put(std::move(job));
  }
  if (WarningTime(job, state.now()) <= state.now()) SendWarning(state, job);
  if (TimeoutTime(state.cluster(), job, state.now()) > state.now())
    return state.jobs().Put(std::move(job));
  const JobState outcome =
      job.attempt->preempt_time == kNoTime ? JobState::kTimeout : JobState::kPreempted;
  StopJob(state, std::move(job), outcome);
}

}  // namespace weft
