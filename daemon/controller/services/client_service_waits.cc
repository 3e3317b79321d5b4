// The methods of ClientService that wait for a job: for its end, its start, or room for a step.
#include "codec/controller.h"
#include "core/attempts/silent_node.h"
#include "daemon/controller/services/callers.h"
#include "daemon/controller/services/client_service.h"
#include "os/process.h"
#include "policy/access.h"

namespace weft {
namespace {

using Outcome = std::optional<absl::Status>;

absl::StatusOr<Wait> HandleWaitJob(const ClientCall& call, const v1::JobRef& request,
                                   v1::Empty& /*reply*/) {
  const auto ref = Decode<JobRef>(request);
  return Wait{{ref.id}, [&call, ref](bool is_last) -> Outcome {
                if (!call.engine.snapshot()->AnyNamed(ref)) return absl::OkStatus();
                return is_last ? Outcome(absl::CancelledError()) : std::nullopt;
              }};
}

// Cancels the job of a client that has hung up.
void PostHangUp(const ClientCall& call, const Job& job) {
  // The core checks this too. Checking here saves a batch each time that an srun exits normally.
  if (NeedsClient(job) && !call.services.stopping)
    call.engine.Post([id = job.id](Core& core) { core.AcceptHangUp(id); });
}

// A call with `until_end` stays open for the whole job, which shows that the client's process
// exists. Any other call is answered within a few seconds, so a client that keeps making them is
// running.
absl::StatusOr<Wait> HandleAttendJob(const ClientCall& call, const v1::Attendance& request,
                                     v1::Empty& /*reply*/) {
  constexpr Duration kLongestWait(5);
  const JobId id(request.job());
  const auto first_seen = call.engine.snapshot();
  if (first_seen->FindJob(id) == nullptr)
    return Wait{.check = [](bool) { return absl::OkStatus(); }};
  WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(call.caller, *first_seen->FindJob(id)));

  const auto kind = request.until_end() ? ClientSign::Kind::kConnected : ClientSign::Kind::kActive;
  call.engine.attend_calls().NoteBegun(id, kind);
  const std::shared_ptr<AttendCalls> sign(
      &call.engine.attend_calls(),
      [id, kind](AttendCalls* calls) { calls->NoteEnded(id, kind, SinceBoot()); });
  const auto check = [&call, &request, id, sign](bool is_last) -> Outcome {
    const auto seen = call.engine.snapshot();
    const Job* job = seen->FindJob(id);
    if (job == nullptr) return absl::OkStatus();
    if (request.hung_up() || call.IsCancelled()) {
      // A relayed call is also cancelled when the network breaks, so only `hung_up` counts for it.
      if (request.hung_up() || !call.relayed) PostHangUp(call, *job);
      return absl::CancelledError();
    }
    const auto known = static_cast<JobState>(request.state());
    const bool has_changed = job->state != known && DisplayState(*job) != known;
    return is_last || (has_changed && !request.until_end()) ? Outcome(absl::OkStatus())
                                                            : std::nullopt;
  };
  return Wait{{id}, check, request.until_end() ? kUnlimited : kLongestWait};
}

// Root may run a step in another user's job, and that is audited.
absl::StatusOr<std::vector<StepGrant>> CreateAuditedSteps(Core& core, const Caller& caller,
                                                          std::span<const StepRequest> requests) {
  WEFT_ASSIGN_OR_RETURN(std::vector<StepGrant> grants, core.CreateSteps(caller, requests));
  for (const auto& [job, step] : grants) {
    if (!Owns(caller, job))
      core.Audit(caller, {"Add Steps", absl::StrCat(job.Label(), ".", step.label),
                          absl::StrCat("User=", job.spec->owner.user, " Name=", step.name)});
  }
  return grants;
}

// Asks the core for the steps, again and again, until there is room for them.
class StepAttempts {
 public:
  using Answer = std::function<void(const std::vector<StepGrant>&)>;

  StepAttempts(const ClientCall& call, std::vector<StepRequest> asked, Answer answer)
      : call_(&call), asked_(std::move(asked)), answer_(std::move(answer)) {}

  Outcome operator()(bool is_last) {
    if (call_->IsCancelled()) return absl::CancelledError();
    const auto seen = call_->engine.snapshot();
    // Asking again is pointless until a job's attempt has changed, as it does when a step ends.
    if (refusal_.ok() || HasChanged(*seen)) {
      absl::Status status = Ask(*seen);
      // Nothing would wake this call when the node's agent returns, so srun has to ask again.
      if (!absl::IsResourceExhausted(status) || IsSilentNodeError(status)) return status;
      refusal_ = status;
    }
    return is_last ? Outcome(refusal_) : std::nullopt;
  }

 private:
  bool HasChanged(const Snapshot& live) const {
    for (size_t i = 0; i < asked_.size(); ++i) {
      const Job* job = live.FindJob(asked_[i].job);
      if (job == nullptr || job->attempt != tried_[i].lock() || !job->attempt) return true;
    }
    return false;
  }

  absl::Status Ask(const Snapshot& live) {
    if (const Job* job = live.FindJob(asked_.front().job);
        job != nullptr && HasSayOver(call_->caller, *job))
      WEFT_RETURN_IF_ERROR(CheckOwnerExists(*job, call_->services.users));
    tried_.clear();
    for (const StepRequest& request : asked_) {
      const Job* job = live.FindJob(request.job);
      tried_.emplace_back(job == nullptr ? nullptr : job->attempt);
    }
    WEFT_ASSIGN_OR_RETURN(const std::vector<StepGrant> grants, call_->Commit([this](Core& core) {
      return CreateAuditedSteps(core, call_->caller, asked_);
    }));
    answer_(grants);
    return absl::OkStatus();
  }

  const ClientCall* call_;
  std::vector<StepRequest> asked_;
  Answer answer_;
  std::vector<std::weak_ptr<const Attempt>> tried_;
  absl::Status refusal_;
};

// `first` is the message of the first request, whose patience counts.
Wait AwaitSteps(const ClientCall& call, v1::StepRequest first, std::vector<StepRequest> asked,
                StepAttempts::Answer answer) {
  Wait wait{.patience = std::max(asked.front().patience, Duration()), .check_may_block = true};
  for (const StepRequest& request : asked) wait.jobs.push_back(request.job);
  // Requests that differ only in these fields want the same resources.
  first.clear_name();
  first.clear_patience();
  first.clear_idempotency_key();
  first.clear_submit_line();
  wait.queue = absl::StrCat(call.caller.owner.uid.value(), " ", asked.size(), " ",
                            first.SerializeAsString());
  wait.check = StepAttempts(call, std::move(asked), std::move(answer));
  return wait;
}

absl::StatusOr<Wait> HandleCreateStep(const ClientCall& call, const v1::StepRequest& request,
                                      v1::StepGrant& reply) {
  return AwaitSteps(
      call, request, {Decode<StepRequest>(request)},
      [&reply](const std::vector<StepGrant>& grants) { reply = Encode(grants.front()); });
}

absl::StatusOr<Wait> HandleCreateHetStep(const ClientCall& call, const v1::StepRequests& request,
                                         v1::StepGrants& reply) {
  if (request.requests().empty()) return Invalid("Invalid request: the step has no component");
  std::vector<StepRequest> asked;
  codec::Get(request.requests(), asked);
  return AwaitSteps(call, request.requests(0), std::move(asked),
                    [&reply](const std::vector<StepGrant>& grants) {
                      codec::Put(grants, *reply.mutable_grants());
                    });
}

}  // namespace

void ClientService::AddWaitingMethods() {
  Add(methods::kWaitJob, Needs::kAnyone, HandleWaitJob);
  Add(methods::kAttendJob, Needs::kUser, HandleAttendJob);
  Add(methods::kCreateStep, Needs::kUser, HandleCreateStep);
  Add(methods::kCreateHetStep, Needs::kUser, HandleCreateHetStep);
}

}  // namespace weft
