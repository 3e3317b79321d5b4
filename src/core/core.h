// The state machine that makes every decision. It does no I/O and reads no clock.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/admin/account_control.h"
#include "core/admin/reconfigure.h"
#include "core/jobs/admission.h"
#include "core/jobs/client_keepalive.h"
#include "core/jobs/job_control.h"
#include "model/steps.h"
#include "state/state.h"

namespace weft {

// How much a batch may do after its events. What is left is done by the batches that follow at
// once.
struct Budgets {
  PassBudgets pass;
  int64_t dependents = 20'000;  // In terms of dependencies looked at.
};

// Use it in batches: Begin, any number of events, Finish. An event's answer may be passed on only
// once the batch's changes are committed. An event that fails has changed nothing, but that a
// submitter has joined the accounts that are open to them.
class Core {
 public:
  // `stored` is what earlier batches committed, with the live jobs only. `cluster` has its
  // partition edits applied already.
  Core(Cluster cluster, ChangeSet stored, History& history, Time now, Budgets budgets = {});

  // Once, before the first batch.
  absl::Status CatchUp();

  void Begin(Time now);

  // The controller prepares these requests on a snapshot, so that their cost is not the core's.
  absl::StatusOr<Receipt> Submit(const Caller& caller, PreparedSubmission& prepared,
                                 std::shared_ptr<const Payload> payload);
  absl::StatusOr<Job> WillRun(const Caller& caller, PreparedSubmission& prepared);
  void Advance(JobControlTask& task) { task.Advance(state_); }
  absl::Status EditAccounts(AccountChange change);
  // The same requests in one step, for simulations and for requests that are known to be small.
  absl::StatusOr<Receipt> Submit(const Caller& caller, Submission submission,
                                 std::shared_ptr<const Payload> payload);
  absl::StatusOr<std::vector<JobFault>> ControlJobs(const Caller& caller, JobControl control);
  absl::Status EditAccounts(const Caller& caller, const AccountEdit& edit);

  absl::StatusOr<StepGrant> CreateStep(const Caller& caller, const StepRequest& request);
  absl::StatusOr<std::string> EditReservation(const Caller& caller, const ReservationEdit& edit);
  absl::Status EditLease(const Caller& caller, const LeaseEdit& edit);
  absl::Status UpdateNodes(const Caller& caller, const NodeUpdate& update);
  absl::Status EditPartition(const Caller& caller, const PartitionEdit& edit);
  absl::Status Reconfigure(const Caller& caller, Cluster cluster, Edits edits = Edits::kUndo);

  // From the srun or salloc of an interactive job. A sign changes nothing that is stored.
  void AcceptClientSign(const ClientSign& sign) { keepalive_.AcceptSign(state_, sign); }
  void AcceptHangUp(JobId id) { weft::AcceptHangUp(state_, id); }

  absl::Status ConnectAgent(AgentId agent, const Hello& hello);
  // Its nodes take no new jobs. Those that run there are presumed to go on.
  void DisconnectAgent(AgentId agent) {
    state_.DropLink(agent);
    keepalive_.NoteAgentDisconnected(agent);
  }
  void AcceptReport(AgentId agent, const Report& report);
  void AcceptRegistration(AgentId agent, Registration registration);
  void AcceptIdleAlert(AgentId agent, const IdleAlert& alert);
  void AcceptFence(const FenceRequest& fence);
  // The caller has checked the token, or the right.
  absl::Status EnrolHost(const std::string& name, const std::string& enrolment,
                         uint64_t token_sequence);
  absl::Status RevokeHosts(Text host_list);
  // The clock has been set by so much. Begin was given the time that it would otherwise show.
  void ShiftClock(Duration jump);

  // Starts the jobs that can start.
  BatchResult Finish();
  // When to run a batch even if no event comes: kNoTime for at once, or kNever.
  Time NextWake();
  const Snapshot& live() const { return state_.live(); }
  // Throws if one is broken. This takes long, and is for tests.
  void CheckInvariants() const { state_.CheckInvariants(); }
  const LimitCounters& limit_counters() { return state_.usage_tracker().counters(); }
  Snapshot TakeSnapshot() { return state_.TakeSnapshot(); }

 private:
  void RunTimers();
  void Schedule();
  Time NextHealthCheck() const;

  State state_;
  ClientKeepalive keepalive_{state_};
  Budgets budgets_;
  Time timers_ran_at_;
  Time health_checked_at_;
};

}  // namespace weft
