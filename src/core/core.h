// The state machine that makes every decision. It does no I/O and reads no clock.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/reconfigure.h"
#include "core/state.h"
#include "model/steps.h"

namespace weft {

// Use it in batches: Begin, any number of events, Finish. An event's answer may be passed on only
// once the batch's changes are committed. An event that fails has changed nothing, but that a
// submitter has joined the accounts that are open to them.
class Core {
 public:
  // `stored` is what earlier batches committed, with the live jobs only. `cluster` has its
  // partition edits applied already.
  Core(Cluster cluster, ChangeSet stored, History& history, Time now);

  // Once, before the first batch.
  absl::Status CatchUp() { return state_.CatchUpUsage(); }

  void Begin(Time now);

  absl::StatusOr<Receipt> Submit(const Caller& caller, Submission submission,
                                 std::shared_ptr<const Payload> payload);
  absl::StatusOr<JobEntry> Rehearse(const Caller& caller, Submission submission);
  absl::StatusOr<std::vector<JobFault>> ControlJobs(const Caller& caller,
                                                    const JobControl& control);
  absl::StatusOr<StepGrant> CreateStep(const Caller& caller, const StepRequest& request);
  absl::Status EditAccounts(const Caller& caller, const AccountEdit& edit);
  absl::StatusOr<std::string> EditReservation(const Caller& caller, const ReservationEdit& edit);
  absl::Status EditLease(const Caller& caller, const LeaseEdit& edit);
  absl::Status UpdateNodes(const Caller& caller, const NodeUpdate& update);
  absl::Status EditPartition(const Caller& caller, const PartitionEdit& edit);
  absl::StatusOr<std::vector<std::string>> Reconfigure(const Caller& caller, Cluster cluster,
                                                       Edits edits = Edits::kUndo);

  absl::Status ConnectAgent(AgentId agent, const Hello& hello);
  // Its nodes take no new jobs. Those that run there are presumed to go on.
  void DisconnectAgent(AgentId agent) { state_.DropLink(agent); }
  void AcceptReport(AgentId agent, const Report& report);
  void AcceptSurvey(AgentId agent, Survey survey);
  void AcceptIdleAlert(AgentId agent, const IdleAlert& alert);
  void AcceptFence(const FenceRequest& fence);
  // The caller has checked the token, or the right.
  absl::Status EnrolHost(const std::string& name, const std::string& enrolment,
                         uint64_t token_sequence);
  absl::Status RevokeHosts(Text host_list);
  // The clock has been set by so much. Begin was given the time that it would otherwise show.
  void ShiftClock(Duration jump);

  // Starts the jobs that can start.
  Outcome Finish();
  // When to run a batch even if no event comes: kNoTime for at once, or kNever.
  Time NextWake();
  const Snapshot& live() const { return state_.live(); }
  Snapshot TakeSnapshot() { return state_.TakeSnapshot(); }

 private:
  void RunTimers();
  void Schedule();
  Time NextHealthCheck() const;

  State state_;
  Time timers_ran_at_;
  Time health_checked_at_;
};

}  // namespace weft
