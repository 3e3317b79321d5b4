#include "core/core.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/attempts/accounting.h"
#include "core/attempts/advance.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/preemption.h"
#include "core/jobs/accrual.h"
#include "core/jobs/dependents.h"
#include "core/nodes/health_check.h"

namespace weft {
namespace {

// Moves the orders to forget other jobs' steps to the end, so that no launch waits while an agent
// removes their folders.
void PutForgettingLast(std::vector<AddressedOrder>& orders) {
  absl::flat_hash_set<JobId> busy;
  for (const auto& [agent, order] : orders) {
    if (order.kind != OrderKind::kForget) busy.insert(order.step_id.job);
  }
  const auto is_urgent = [&busy](const AddressedOrder& each) {
    return busy.contains(each.order.step_id.job);
  };
  std::stable_partition(std::ranges::find_if_not(orders, is_urgent), orders.end(), is_urgent);
}

std::set<std::string> NamesOf(const std::vector<NodeRecord>& nodes) {
  std::set<std::string> names;
  for (const NodeRecord& node : nodes) names.insert(node.name);
  return names;
}

// Reads history as the core sees it, with the jobs that have ended in the current batch.
auto HistoryOf(State& state) {
  return [&state](const HistoryQuery& query, JobVisitor visit) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(std::vector<Job> jobs, state.jobs().Ended(query.job));
    for (Job& job : jobs) {
      if (!visit(std::move(job))) break;
    }
    return absl::OkStatus();
  };
}

}  // namespace

Core::Core(Cluster cluster, ChangeSet stored, History& history, Time now, Budgets budgets)
    : stored_nodes_(NamesOf(stored.nodes)),
      state_(std::move(cluster), std::move(stored), history, now),
      budgets_(budgets),
      timers_ran_at_(now),
      health_checked_at_(now) {
  // A controller starts on the configuration that was last in force, and only then reconfigures.
  // So a State= in this configuration is news only to a node that has never been stored.
  ApplyConfiguredStates(state_,
                        [this](const Node& node) { return !stored_nodes_.contains(node.name); });
  stored_nodes_.clear();
}

absl::Status Core::CatchUp() {
  WEFT_RETURN_IF_ERROR(state_.CatchUp());
  RepeatControllerHooks(state_);
  // A controller of format 2 kept all of an ending job's nodes until the last was clean.
  std::vector<Job> ending;
  for (const Job* job : live().StartedJobs()) {
    if (job->attempt->IsEnding()) ending.push_back(*job);
  }
  for (Job& job : ending) AdvanceAllNodes(state_, std::move(job), /*agents_expected=*/true);
  return absl::OkStatus();
}

void Core::Begin(Time now) { state_.SetTime(now); }

absl::StatusOr<Receipt> Core::Submit(const Caller& caller, PreparedSubmission& prepared,
                                     const std::shared_ptr<const Payload>& payload) {
  Enrol(state_, caller);
  NoteGroupsOfSubmitter(state_, caller);
  return weft::Submit(state_, caller, prepared, payload);
}

absl::StatusOr<Receipt> Core::Submit(const Caller& caller, Submission submission,
                                     const std::shared_ptr<const Payload>& payload) {
  PreparedSubmission prepared = Prepare(live(), HistoryOf(state_), std::move(submission));
  absl::StatusOr<Receipt> receipt = Submit(caller, prepared, payload);
  if (!receipt.ok()) return WithAdvice(live(), caller, prepared.refused, receipt.status());
  return receipt;
}

absl::StatusOr<Job> Core::WillRun(const Caller& caller, PreparedSubmission& prepared) {
  Enrol(state_, caller);
  return weft::WillRun(state_, caller, prepared);
}

absl::StatusOr<std::vector<std::string>> Core::SetCrontab(const Caller& caller, Crontab table,
                                                          std::vector<NewCronJob>& jobs) {
  Enrol(state_, caller);
  return weft::SetCrontab(state_, caller, std::move(table), jobs);
}

absl::StatusOr<std::vector<JobFault>> Core::ControlJobs(const Caller& caller, JobControl control) {
  WEFT_ASSIGN_OR_RETURN(
      JobControlTask task,
      JobControlTask::Plan({live(), caller, state_.now()}, HistoryOf(state_), std::move(control)));
  while (!task.done()) Advance(task);
  return task.TakeFaults(live());
}

absl::Status Core::EditAccounts(AccountChange change) {
  return ApplyAccountChange(state_, std::move(change));
}

absl::Status Core::EditAccounts(const Caller& caller, const AccountEdit& edit) {
  WEFT_ASSIGN_OR_RETURN(AccountChange change, PlanAccountChange(live(), caller, edit));
  return EditAccounts(std::move(change));
}

absl::Status Core::ConnectAgent(AgentId agent, const Hello& hello) {
  WEFT_RETURN_IF_ERROR(weft::ConnectAgent(state_, agent, hello));
  keepalive_.NoteAgentConnected(state_, agent);
  return absl::OkStatus();
}

absl::Status Core::PurgeRecords(Purge purge, Time ended_until) {
  WEFT_RETURN_IF_ERROR(state_.jobs().AddPurge(std::move(purge)));
  // A controller that restarts charges for the latest jobs from their records, so the usage has to
  // be stored before those go.
  if (state_.usage().usage().charged_until() < ended_until) {
    state_.CloseUsagePeriod();
    EndExhausted(state_);
  }
  return absl::OkStatus();
}

void Core::ShiftClock(Duration jump) {
  state_.CloseUsagePeriod();
  state_.ShiftClock(jump);
  keepalive_.ShiftClock(jump);
  timers_ran_at_ = std::min(timers_ran_at_, state_.now());
  health_checked_at_ += jump;
  triggers_tested_at_ = kNoTime;
  node_replacement_ = {};  // The nodes were entered anew, which asks for another try.
}

Time Core::NextHealthCheck() const {
  const HookSettings& hooks = state_.cluster().settings.hooks;
  return hooks.health_check.programs.empty() || hooks.health_interval == Duration()
             ? kNever
             : health_checked_at_ + hooks.health_interval;
}

Time Core::NextTriggerTest() const {
  return live().triggers->all.empty() ? kNever : triggers_tested_at_ + kTriggerInterval;
}

void Core::RunUpkeep() {
  // A change to a node requests another round, which finds nothing more to do or notes a later
  // time.
  while (state_.nodes().TakeDueUpkeep()) {
    for (NodeIndex index = 0; index < state_.cluster().nodes.size(); ++index) {
      TendResumeAfter(state_, index);
      TendReboot(state_, index);
    }
    power_saving_.Run(state_);
    node_replacement_.NoteNodeChange(state_);
  }
}

void Core::RunTimers() {
  const Time now = state_.now();
  if (state_.nodes().response_check_due() <= now) CheckUnresponsiveNodes(state_);
  while (const Job* job = state_.jobs().FirstDue()) WakeJob(state_, *job);
  keepalive_.RunTimers(state_);
  if (NextReservationChange(*state_.live().reservations, std::exchange(timers_ran_at_, now)) <=
          now ||
      NextReservationUpkeep(state_) <= now)
    AdvanceReservations(state_);
  if (NextPeriod(state_) <= now) {
    state_.CloseUsagePeriod();
    EndExhausted(state_);
  }
  if (state_.usage().NextReweigh() <= now) state_.Reweigh();
  RunUpkeep();
  node_replacement_.Run(state_);
  if (NextTriggerTest() <= now) {
    triggers_tested_at_ = now;
    TestTriggers(state_);
  }
  if (NextHealthCheck() <= now) {
    health_checked_at_ = now;
    CheckHealth(state_);
  }
}

void Core::Schedule() {
  ResumeYielded(state_);
  // A reboot changes which nodes are usable, and so waits until the pass is over.
  std::vector<JobId> to_reboot;
  const auto start = [&](JobId id, const Booking& booking, uint32_t priority) {
    const bool reboots = state_.live().FindJob(id)->spec->reboots_nodes;
    const JobId started = StartJob(state_, id, booking, priority);
    if (reboots) to_reboot.push_back(started);
    node_replacement_.NoteJobStart(state_);
  };
  state_.RunPass(
      start,
      [this](JobId victim, JobId by, const Preemptibility& rules) {
        Preempt(state_, victim, by, rules);
      },
      [this](JobId id, Slot lost, const NodeClaim& node_claim) {
        ReplaceNode(state_, id, lost, node_claim);
      },
      budgets_.pass);
  for (const JobId id : to_reboot) RebootJobNodes(state_, id);
  power_saving_.WatchPlan(state_);
  RunUpkeep();
}

void Core::Decide() {
  if (state_.nodes().TakeNewGpus()) TakeDetectedGpus(state_);
  RunTimers();
  TellDependents(state_, budgets_.dependents);
  BeginAccruing(state_, budgets_.accruals);
  if (state_.NeedsPass()) Schedule();
  TellDependents(state_, budgets_.dependents);  // Of the jobs that have just started.
}

BatchResult Core::Finish() {
  Decide();
  BatchResult result = state_.TakeBatchResult();
  keepalive_.NoteChanges(state_, result.changes.jobs);
  PutForgettingLast(result.orders);
  return result;
}

Time Core::NextWake() {
  if (state_.NeedsPass() || state_.jobs().dependents().HasNews() ||
      state_.jobs().accruals().MayHaveTurns())
    return kNoTime;
  return std::min(
      {state_.jobs().NextWake(), state_.nodes().response_check_due(), keepalive_.NextWake(),
       NextReservationChange(*state_.live().reservations, timers_ran_at_), NextPeriod(state_),
       state_.usage().NextReweigh(), NextHealthCheck(), state_.nodes().upkeep_due(),
       NextReservationUpkeep(state_), node_replacement_.NextWake(), NextTriggerTest()});
}

}  // namespace weft
