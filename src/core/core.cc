#include "core/core.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/admin/reservations.h"
#include "core/attempts/accounting.h"
#include "core/attempts/advance.h"
#include "core/attempts/idle_gpus.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/preemption.h"
#include "core/attempts/steps.h"
#include "core/jobs/dependents.h"
#include "core/nodes/agents.h"
#include "core/nodes/health_check.h"
#include "core/nodes/node_control.h"
#include "core/nodes/not_responding.h"
#include "core/nodes/trust.h"

namespace weft {
namespace {

// So that no launch waits while an agent removes the folder of another job.
void PutTidyingLast(std::vector<AddressedOrder>& orders) {
  absl::flat_hash_set<JobId> busy;
  for (const auto& [agent, order] : orders) {
    if (order.kind != OrderKind::kForget) busy.insert(order.step_id.job);
  }
  std::ranges::stable_partition(orders, [&busy](const AddressedOrder& each) {
    return busy.contains(each.order.step_id.job);
  });
}

// Reads history as the core sees it, with the jobs that have ended in the current batch.
auto HistoryOf(State& state) {
  return [&state](const HistoryQuery& query, JobVisitor visit) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(std::vector<Job> jobs, state.Ended(query.job));
    for (Job& job : jobs) {
      if (!visit(std::move(job))) break;
    }
    return absl::OkStatus();
  };
}

}  // namespace

Core::Core(Cluster cluster, ChangeSet stored, History& history, Time now, Budgets budgets)
    : state_(std::move(cluster), std::move(stored), history, now),
      budgets_(budgets),
      timers_ran_at_(now),
      health_checked_at_(now) {
  // A controller starts on the configuration that was last in force, and only then reconfigures.
  // So a state in this one is news only to a node that has never been stored.
  const absl::flat_hash_set<std::string> known = state_.TakeRestoredNodes();
  ApplyConfiguredStates(state_, [&known](const Node& node) { return !known.contains(node.name); });
}

absl::Status Core::CatchUp() {
  WEFT_RETURN_IF_ERROR(state_.CatchUpDependents());
  WEFT_RETURN_IF_ERROR(state_.CatchUpUsage());
  // A controller of format 2 kept all of an ending job's nodes until the last was clean.
  std::vector<Job> ending;
  for (const Job* job : live().StartedJobs()) {
    if (job->attempt->IsEnding()) ending.push_back(*job);
  }
  for (Job& job : ending) AdvanceAllNodes(state_, std::move(job));
  return absl::OkStatus();
}

void Core::Begin(Time now) { state_.SetTime(now); }

absl::StatusOr<Receipt> Core::Submit(const Caller& caller, PreparedSubmission& prepared,
                                     std::shared_ptr<const Payload> payload) {
  Enrol(state_, caller);
  return weft::Submit(state_, caller, prepared, std::move(payload));
}

absl::StatusOr<Receipt> Core::Submit(const Caller& caller, Submission submission,
                                     std::shared_ptr<const Payload> payload) {
  PreparedSubmission prepared = Prepare(live(), HistoryOf(state_), std::move(submission));
  absl::StatusOr<Receipt> receipt = Submit(caller, prepared, std::move(payload));
  if (!receipt.ok()) return WithAdvice(live(), caller, prepared.refused, receipt.status());
  return receipt;
}

absl::StatusOr<Job> Core::WillRun(const Caller& caller, PreparedSubmission& prepared) {
  Enrol(state_, caller);
  return weft::WillRun(state_, caller, prepared);
}

absl::StatusOr<std::vector<JobFault>> Core::ControlJobs(const Caller& caller, JobControl control) {
  WEFT_ASSIGN_OR_RETURN(
      JobControlTask task,
      JobControlTask::Plan({live(), caller, state_.now()}, HistoryOf(state_), std::move(control)));
  while (!task.done()) Advance(task);
  return task.TakeFaults(live());
}

absl::StatusOr<StepGrant> Core::CreateStep(const Caller& caller, const StepRequest& request) {
  return weft::CreateStep(state_, caller, request);
}

absl::Status Core::EditAccounts(AccountChange change) {
  return ApplyAccountChange(state_, std::move(change));
}

absl::Status Core::EditAccounts(const Caller& caller, const AccountEdit& edit) {
  WEFT_ASSIGN_OR_RETURN(AccountChange change, PlanAccountChange(live(), caller, edit));
  return EditAccounts(std::move(change));
}

absl::StatusOr<std::string> Core::EditReservation(const Caller& caller,
                                                  const ReservationEdit& edit) {
  return weft::EditReservation(state_, caller, edit);
}

absl::Status Core::EditLease(const Caller& caller, const LeaseEdit& edit) {
  return weft::EditLease(state_, caller, edit);
}

absl::Status Core::UpdateNodes(const Caller& caller, const NodeUpdate& update) {
  return weft::UpdateNodes(state_, caller, update);
}

absl::Status Core::EditPartition(const Caller& caller, const PartitionEdit& edit) {
  return weft::EditPartition(state_, caller, edit);
}

absl::Status Core::Reconfigure(const Caller& caller, Cluster cluster, Edits edits) {
  return weft::Reconfigure(state_, caller, std::move(cluster), edits);
}

absl::Status Core::ConnectAgent(AgentId agent, const Hello& hello) {
  WEFT_RETURN_IF_ERROR(weft::ConnectAgent(state_, agent, hello));
  keepalive_.NoteAgentConnected(state_, agent);
  return absl::OkStatus();
}

void Core::AcceptRegistration(AgentId agent, Registration registration) {
  weft::AcceptRegistration(state_, agent, std::move(registration));
}

void Core::AcceptIdleAlert(AgentId agent, const IdleAlert& alert) {
  weft::AcceptIdleAlert(state_, agent, alert);
}

void Core::AcceptFence(const FenceRequest& fence) { weft::AcceptFence(state_, fence); }

absl::Status Core::EnrolHost(const std::string& name, const std::string& enrolment,
                             uint64_t token_sequence) {
  return weft::EnrolHost(state_, name, enrolment, token_sequence);
}

absl::Status Core::RevokeHosts(Text host_list) { return weft::RevokeHosts(state_, host_list); }

void Core::ShiftClock(Duration jump) {
  ClosePeriod(state_);
  state_.ShiftClock(jump);
  keepalive_.ShiftClock(jump);
  timers_ran_at_ = std::min(timers_ran_at_, state_.now());
  health_checked_at_ += jump;
}

void Core::AcceptReport(AgentId agent, const Report& report) {
  weft::AcceptReport(state_, agent, report);
}

Time Core::NextHealthCheck() const {
  const HookSettings& hooks = state_.cluster().settings.hooks;
  return hooks.health_check.programs.empty() || hooks.health_interval == Duration()
             ? kNever
             : health_checked_at_ + hooks.health_interval;
}

void Core::RunTimers() {
  const Time now = state_.now();
  if (state_.response_check_due() <= now) CheckUnresponsiveNodes(state_);
  while (const Job* job = state_.FirstDue()) WakeJob(state_, *job);
  keepalive_.RunTimers(state_);
  if (NextReservationChange(*state_.live().reservations, std::exchange(timers_ran_at_, now)) <= now)
    AdvanceReservations(state_);
  if (NextPeriod(state_) <= now) {
    ClosePeriod(state_);
    EndExhausted(state_);
  }
  if (state_.usage_tracker().NextReweigh() <= now) {
    state_.usage_tracker().Reweigh(now);
    if (state_.cluster().settings.priority.multifactor) state_.scheduler().RequestPass();
  }
  if (NextHealthCheck() <= now) {
    health_checked_at_ = now;
    CheckHealth(state_);
  }
}

void Core::Schedule() {
  ResumeYielded(state_);
  UsageTracker& usage_tracker = state_.usage_tracker();
  state_.scheduler().Pass(
      {state_.now(), *usage_tracker.shares(), state_.live().run_times, usage_tracker.counters(),
       usage_tracker.usage(),
       [this](JobId id, const Booking& booking, uint32_t priority) {
         StartJob(state_, id, booking, priority);
       },
       [this](JobId victim, JobId by) { Preempt(state_, victim, by); },
       [this](JobId id) { return state_.now() - state_.live().FindJob(id)->accrue_time; },
       budgets_.pass});
}

BatchResult Core::Finish() {
  if (state_.TakeNewGpus()) TakeDetectedGpus(state_);
  RunTimers();
  TellDependents(state_, budgets_.dependents);
  if (state_.scheduler().NeedsPass()) Schedule();
  TellDependents(state_, budgets_.dependents);  // Of the jobs that have just started.
  BatchResult outcome = state_.TakeBatchResult();
  keepalive_.NoteChanges(state_, outcome.changes.jobs);
  PutTidyingLast(outcome.orders);
  return outcome;
}

Time Core::NextWake() {
  if (state_.scheduler().NeedsPass() || state_.dependents().HasNews()) return kNoTime;
  return std::min({state_.NextWake(), state_.response_check_due(), keepalive_.NextWake(),
                   NextReservationChange(*state_.live().reservations, timers_ran_at_),
                   NextPeriod(state_), state_.usage_tracker().NextReweigh(), NextHealthCheck()});
}

}  // namespace weft
