#include "core/core.h"

#include "core/admission.h"
#include "core/job_control.h"
#include "core/lifecycle.h"
#include "core/node_control.h"
#include "core/reconfigure.h"
#include "core/steps.h"
#include "policy/access.h"
#include "policy/accounts.h"

namespace weft {

Core::Core(Cluster cluster, ChangeSet stored, History& history, Time now)
    : state_(std::move(cluster), std::move(stored), history, now) {
  ApplyConfiguredMarks(state_);
}

void Core::Begin(Time now) { state_.SetTime(now); }

absl::StatusOr<Receipt> Core::Submit(const Caller& caller, Submission submission,
                                     std::shared_ptr<const Payload> payload) {
  return weft::Submit(state_, caller, std::move(submission), std::move(payload));
}

absl::StatusOr<JobEntry> Core::Rehearse(const Caller& caller, Submission submission) {
  return weft::Rehearse(state_, caller, std::move(submission));
}

absl::StatusOr<std::vector<JobFault>> Core::ControlJobs(const Caller& caller,
                                                        const JobControl& control) {
  return weft::ControlJobs(state_, caller, control);
}

absl::StatusOr<StepGrant> Core::CreateStep(const Caller& caller, const StepRequest& request) {
  return weft::CreateStep(state_, caller, request);
}

absl::Status Core::EditAccounts(const Caller& caller, const AccountEdit& edit) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change accounts"));
  WEFT_ASSIGN_OR_RETURN(Accounts accounts, ApplyAccountEdit(*state_.live().accounts, edit));
  state_.SetAccounts(std::move(accounts));
  return absl::OkStatus();
}

absl::Status Core::UpdateNodes(const Caller& caller, const NodeUpdate& update) {
  return weft::UpdateNodes(state_, caller, update);
}

absl::Status Core::EditPartition(const Caller& caller, const PartitionEdit& edit) {
  return weft::EditPartition(state_, caller, edit);
}

absl::StatusOr<std::vector<std::string>> Core::Reconfigure(const Caller& caller, Cluster cluster) {
  return weft::Reconfigure(state_, caller, std::move(cluster));
}

absl::Status Core::ConnectAgent(AgentId agent, const Hello& hello) {
  return weft::ConnectAgent(state_, agent, hello);
}

void Core::DisconnectAgent(AgentId agent) { weft::DisconnectAgent(state_, agent); }

void Core::AcceptReport(AgentId agent, const Report& report) {
  weft::AcceptReport(state_, agent, report);
}

void Core::RunTimers() {
  while (const Job* job = state_.FirstDue()) WakeJob(state_, *job);
}

Outcome Core::Finish() {
  RunTimers();
  if (state_.scheduler().NeedsPass()) {
    state_.scheduler().Pass(
        state_.now(), [this](JobId id, const Booking& booking) { StartJob(state_, id, booking); });
  }
  return state_.TakeOutcome();
}

Time Core::NextWake() { return state_.scheduler().NeedsPass() ? kNoTime : state_.NextWake(); }

}  // namespace weft
