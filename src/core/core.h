// The state machine that makes every decision. It does no I/O and reads no clock.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/admin/account_control.h"
#include "core/admin/audit.h"
#include "core/admin/importing.h"
#include "core/admin/node_replacement.h"
#include "core/admin/reconfigure.h"
#include "core/admin/reservations.h"
#include "core/admin/triggers.h"
#include "core/attempts/booting.h"
#include "core/attempts/idle_gpus.h"
#include "core/attempts/steps.h"
#include "core/jobs/admission.h"
#include "core/jobs/client_keepalive.h"
#include "core/jobs/cron_jobs.h"
#include "core/jobs/job_control.h"
#include "core/nodes/agents.h"
#include "core/nodes/hardware_faults.h"
#include "core/nodes/node_control.h"
#include "core/nodes/not_responding.h"
#include "core/nodes/power_saving.h"
#include "core/nodes/reboots.h"
#include "core/nodes/trust.h"
#include "model/steps.h"
#include "state/state.h"

namespace weft {

// How much work a batch may do after its events. The rest is left to further batches, which follow
// at once.
struct Budgets {
  PassBudgets pass;
  int64_t dependents = 20'000;  // How many terms of dependencies are looked at.
  size_t accruals = 1000;       // How many records begin to gain priority with age under a limit.
};

// Use it in batches: Begin, any number of events, Finish. An event's answer may be passed on only
// once the batch's changes are committed. An event that fails has changed nothing, except that a
// submitter may have joined the accounts that are open to them.
class Core {
 public:
  // `stored` is what earlier batches committed, with the live jobs only. `cluster` has its
  // partition edits applied already.
  Core(Cluster cluster, ChangeSet stored, History& history, Time now, Budgets budgets = {});

  // To be called once, before the first batch.
  absl::Status CatchUp();

  void Begin(Time now);

  // The controller prepares these requests on a snapshot, so that their cost is not the core's.
  absl::StatusOr<Receipt> Submit(const Caller& caller, PreparedSubmission& prepared,
                                 const std::shared_ptr<const Payload>& payload);
  absl::StatusOr<Job> WillRun(const Caller& caller, PreparedSubmission& prepared);
  absl::StatusOr<std::vector<std::string>> SetCrontab(const Caller& caller, Crontab table,
                                                      std::vector<NewCronJob>& jobs);
  // The job that the user has submitted with this idempotency key, or kNoJob.
  absl::StatusOr<JobId> FindSubmission(Uid user, const std::string& key) {
    return state_.jobs().FindSubmission(user, key);
  }
  void Advance(JobControlTask& task) { task.Advance(state_); }
  absl::Status EditAccounts(AccountChange change);
  // The same requests in one step, for simulations and for requests that are known to be small.
  absl::StatusOr<Receipt> Submit(const Caller& caller, Submission submission,
                                 const std::shared_ptr<const Payload>& payload);
  absl::StatusOr<std::vector<JobFault>> ControlJobs(const Caller& caller, JobControl control);
  absl::Status EditAccounts(const Caller& caller, const AccountEdit& edit);

  absl::StatusOr<StepGrant> CreateStep(const Caller& caller, const StepRequest& request) {
    return weft::CreateStep(state_, caller, request);
  }
  absl::StatusOr<std::vector<StepGrant>> CreateSteps(const Caller& caller,
                                                     std::span<const StepRequest> requests) {
    return weft::CreateSteps(state_, caller, requests);
  }
  absl::StatusOr<std::string> EditReservation(const Caller& caller, const ReservationEdit& edit) {
    return weft::EditReservation(state_, caller, edit);
  }
  absl::Status EditLease(const Caller& caller, const LeaseEdit& edit) {
    return weft::EditLease(state_, caller, edit);
  }
  absl::Status UpdateNodes(const Caller& caller, const NodeUpdate& update) {
    return weft::UpdateNodes(state_, caller, update);
  }
  absl::Status EditNodes(const Caller& caller, Cluster cluster) {
    return weft::EditNodes(state_, caller, std::move(cluster));
  }
  absl::Status RebootNodes(const Caller& caller, const RebootRequest& request) {
    return weft::RebootNodes(state_, caller, request);
  }
  absl::Status SetTrigger(const Caller& caller, Trigger trigger,
                          const std::vector<ControllerSighting>& controllers = {}) {
    return weft::SetTrigger(state_, caller, std::move(trigger), controllers);
  }
  void NoteControllers(const std::vector<ControllerSighting>& controllers) {
    weft::NoteControllers(state_, controllers);
  }
  absl::Status ClearTriggers(const TriggerFilter& filter) {
    return weft::ClearTriggers(state_, filter);
  }
  absl::Status EditPartition(const Caller& caller, const PartitionEdit& edit) {
    return weft::EditPartition(state_, caller, edit);
  }
  absl::Status Reconfigure(const Caller& caller, Cluster cluster, Edits edits = Edits::kUndo) {
    return weft::Reconfigure(state_, caller, std::move(cluster), edits);
  }

  // For a change that has been made in this batch.
  void Audit(const Caller& caller, AuditedChange change) {
    weft::Audit(state_, caller, std::move(change));
  }

  uint32_t ReserveJobIds(const Caller& caller, uint32_t least) {
    return weft::ReserveJobIds(state_, caller, least);
  }
  void AddPastJob(Job job) { weft::AddPastJob(state_, std::move(job)); }
  void AddPastSteps(const Job& job, const std::vector<Step>& steps) {
    weft::AddPastSteps(state_, job, steps);
  }
  void FinishImport(const Caller& caller, const UsageBook& earlier, ImportRecord record) {
    weft::FinishImport(state_, caller, earlier, std::move(record));
  }

  // From the srun or salloc of an interactive job. A sign changes nothing that is stored.
  void AcceptClientSign(const ClientSign& sign) { keepalive_.AcceptSign(state_, sign); }
  void AcceptHangUp(JobId id) { weft::AcceptHangUp(state_, id); }

  absl::Status ConnectAgent(AgentId agent, const Hello& hello);
  // The agent's nodes take no new jobs. The jobs that run there are presumed to go on.
  void DisconnectAgent(AgentId agent) {
    state_.nodes().DropLink(agent);
    keepalive_.NoteAgentDisconnected(agent);
  }
  void AcceptReport(AgentId agent, const Report& report) {
    weft::AcceptReport(state_, agent, report);
  }
  void AcceptRegistration(AgentId agent, Registration registration) {
    weft::AcceptRegistration(state_, agent, std::move(registration));
  }
  void AcceptIdleAlert(AgentId agent, const IdleAlert& alert) {
    weft::AcceptIdleAlert(state_, agent, alert);
  }
  void AcceptHardwareFault(AgentId agent, const HardwareFault& fault) {
    weft::AcceptHardwareFault(state_, agent, fault);
  }
  void AcceptRollCallAnswer(AgentId agent, Time called_at) {
    weft::AcceptRollCallAnswer(state_, agent, called_at);
  }
  void AcceptFence(const FenceRequest& fence) { weft::AcceptFence(state_, fence); }
  void AcceptControllerHookEnd(const StepId& id, const std::string& failure) {
    weft::AcceptControllerHookEnd(state_, id, failure);
  }
  // The caller of these five has checked the host's token, or the user's right.
  absl::Status EnrolHost(const std::string& name, const std::string& enrolment,
                         uint64_t token_sequence) {
    return weft::EnrolHost(state_, name, enrolment, token_sequence);
  }
  absl::Status RevokeHosts(Text host_list) { return weft::RevokeHosts(state_, host_list); }
  absl::Status AddReusableToken(ReusableToken token) {
    return weft::AddReusableToken(state_, std::move(token));
  }
  absl::Status EnrolNode(const std::string& name, const std::string& enrolment, Text token_id) {
    return weft::EnrolNode(state_, name, enrolment, token_id);
  }
  absl::Status RevokeToken(Text name) { return weft::RevokeToken(state_, name); }
  // Voids every user's token that was signed with an earlier key.
  void SetTokenKey(TokenKey key) { state_.SetTokenKey(std::move(key)); }

  // The jobs whose records the purge deletes have ended by `ended_until`.
  absl::Status PurgeRecords(Purge purge, Time ended_until);
  // The clock has been stepped by `jump`. Begin was given the time without that step.
  void ShiftClock(Duration jump);

  // Runs the timers and the scheduler, for an event that needs to see the jobs that start.
  void Decide();
  // Does the same, and ends the batch.
  BatchResult Finish();
  // When to run a batch even if no event comes: kNoTime for at once, or kNever.
  Time NextWake();
  const Snapshot& live() const { return state_.live(); }
  // Throws if one is broken. This takes long, and is for tests.
  void CheckInvariants() const { state_.CheckInvariants(); }
  const LimitCounters& limit_counters() const { return state_.usage().counters(); }
  Snapshot TakeSnapshot() { return state_.TakeSnapshot(); }

 private:
  void RunTimers();
  void Schedule();
  void RunUpkeep();
  Time NextHealthCheck() const;
  Time NextTriggerTest() const;

  std::set<std::string> stored_nodes_;  // Only for the constructor.
  State state_;
  ClientKeepalive keepalive_{state_};
  Budgets budgets_;
  Time timers_ran_at_;
  Time health_checked_at_;
  Time triggers_tested_at_;
  PowerSaving power_saving_;
  NodeReplacement node_replacement_;
};

}  // namespace weft
