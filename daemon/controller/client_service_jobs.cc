// The methods of ClientService that submit and change jobs.
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "codec/controller.h"
#include "daemon/controller/callers.h"
#include "daemon/controller/client_service.h"
#include "os/process.h"
#include "policy/access.h"

namespace weft {
namespace {

absl::Status HandleSubmit(const ClientCall& call, const v1::SubmitRequest& request,
                          v1::Receipt& reply) {
  PreparedSubmission prepared =
      Prepare(*call.engine.snapshot(), call.History(), Decode<Submission>(request.submission()));
  const auto payload = std::make_shared<const Payload>(Decode<Payload>(request.payload()));
  const absl::StatusOr<Receipt> receipt =
      call.Commit([&](Core& core) { return core.Submit(call.caller, prepared, payload); });
  if (!receipt.ok())
    return WithAdvice(*call.engine.snapshot(), call.caller, prepared.refused, receipt.status());
  reply = Encode(*receipt);
  return absl::OkStatus();
}

constexpr int kMostJobsPerCall = 1000;

int WeighSubmissions(const v1::SubmitRequests& requests) {
  return std::clamp(requests.requests_size(), 1, kMostJobsPerCall);
}

absl::Status HandleSubmitMany(const ClientCall& call, const v1::SubmitRequests& requests,
                              v1::SubmitResults& results) {
  if (requests.requests_size() > kMostJobsPerCall)
    return Invalid("Invalid request: it has ", requests.requests_size(), " jobs, and the limit is ",
                   kMostJobsPerCall);
  std::vector<std::pair<PreparedSubmission, std::shared_ptr<const Payload>>> jobs;
  std::string last_payload;
  for (const v1::SubmitRequest& each : requests.requests()) {
    // Most jobs have the same script and environment as the job before. Sharing one Payload lets
    // the store skip hashing them again.
    std::string bytes = each.payload().SerializeAsString();
    const bool same = bytes == last_payload && !jobs.empty();
    last_payload = std::move(bytes);
    jobs.emplace_back(
        Prepare(*call.engine.snapshot(), call.History(), Decode<Submission>(each.submission())),
        same ? jobs.back().second : std::make_shared<Payload>(Decode<Payload>(each.payload())));
  }
  if (jobs.empty()) return absl::OkStatus();

  std::vector<absl::StatusOr<Receipt>> receipts;
  const auto submit_next = [&](Core& core) {
    auto& [prepared, payload] = jobs[receipts.size()];
    receipts.push_back(core.Submit(call.caller, prepared, payload));
    return receipts.size() < jobs.size();
  };
  size_t committed = 0;
  absl::Status stored = call.engine.CallInSlices(call.caller, submit_next, committed);
  if (committed == 0) return stored;

  for (size_t i = 0; i < jobs.size(); ++i) {
    const absl::Status status = i < committed
                                    ? WithAdvice(*call.engine.snapshot(), call.caller,
                                                 jobs[i].first.refused, receipts[i].status())
                                    : stored;
    v1::SubmitResult& result = *results.add_results();
    if (status.ok()) *result.mutable_receipt() = Encode(*receipts[i]);
    result.set_code(static_cast<uint32_t>(status.code()));
    result.set_error(std::string(status.message()));
  }
  return absl::OkStatus();
}

absl::Status HandleRehearse(const ClientCall& call, const v1::Submission& request,
                            v1::Receipt& reply) {
  PreparedSubmission prepared =
      Prepare(*call.engine.snapshot(), call.History(), Decode<Submission>(request));
  const absl::StatusOr<Job> job =
      call.Commit([&](Core& core) { return core.WillRun(call.caller, prepared); });
  if (!job.ok())
    return WithAdvice(*call.engine.snapshot(), call.caller, prepared.refused, job.status());

  const std::scoped_lock turn(call.services.explanations);
  if (call.IsCancelled()) return absl::CancelledError();
  const auto snapshot = call.engine.snapshot();
  Receipt receipt{job->id, snapshot->cluster().settings.cluster_name, job->spec->warnings};
  if (const std::optional<Estimate> estimate = EstimateNewcomer(*snapshot, Now(), *job)) {
    receipt.expected_start = estimate->start;
    receipt.partition = estimate->partition->name;
    receipt.nodes = snapshot->cluster().HostList(estimate->nodes);
    receipt.cpus = estimate->cpus;
  }
  reply = Encode(receipt);
  return absl::OkStatus();
}

absl::Status HandleControlJobs(const ClientCall& call, const v1::JobControl& request,
                               v1::JobFaults& reply) {
  auto control = Decode<JobControl>(request);
  auto& mutexes = call.services.dependency_updates;
  std::unique_lock turn(mutexes.at(call.caller.owner.uid.value() % mutexes.size()),
                        std::defer_lock);
  if (std::ranges::any_of(control.settings, [](const Setting& setting) {
        return absl::EqualsIgnoreCase(setting.key, "Dependency");
      }))
    turn.lock();
  WEFT_ASSIGN_OR_RETURN(JobControlTask task,
                        JobControlTask::Plan({*call.engine.snapshot(), call.caller, Now()},
                                             call.History(), std::move(control)));
  // Even a request with nothing to do goes through the engine, which makes sure that this
  // controller still leads.
  const auto act_on_next = [&task](Core& core) {
    if (!task.done()) core.Advance(task);
    return !task.done();
  };
  size_t committed = 0;
  const absl::Status stored = call.engine.CallInSlices(call.caller, act_on_next, committed);
  WEFT_RETURN_IF_ERROR(AfterPartialCommit(stored, committed, "job"));
  codec::Put(task.TakeFaults(*call.engine.snapshot()), *reply.mutable_faults());
  return absl::OkStatus();
}

// Cancels the job of a client that has hung up.
void PostHangUp(const ClientCall& call, JobId id) {
  const auto live = call.engine.snapshot();
  // The core checks this too. Checking here saves a batch each time that an srun exits normally.
  if (const Job* job = live->FindJob(id);
      job != nullptr && NeedsClient(*job) && !call.services.stopping)
    call.engine.Post([id](Core& core) { core.AcceptHangUp(id); });
}

// A call with `until_end` stays open for the whole job, which shows that the client's process
// exists. Any other call is answered within a few seconds, so a client that keeps making them is
// running.
absl::Status HandleAttendJob(const ClientCall& call, const v1::Attendance& request,
                             v1::Empty& /*reply*/) {
  constexpr Duration kLongestWait(5);
  const JobId id(request.job());
  auto seen = call.engine.snapshot();
  const Job* job = seen->FindJob(id);
  if (job == nullptr) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(call.caller, *job));

  const auto kind = request.until_end() ? ClientSign::Kind::kConnected : ClientSign::Kind::kActive;
  call.engine.attend_calls().NoteBegun(id, kind);
  const absl::Cleanup note_end = [&] {
    call.engine.attend_calls().NoteEnded(id, kind, SinceBoot());
  };
  for (const auto until = SinceBoot() + kLongestWait; job != nullptr; job = seen->FindJob(id)) {
    if (request.hung_up() || call.IsCancelled()) {
      // A relayed call is also cancelled when the network breaks, so only `hung_up` counts for it.
      if (request.hung_up() || !call.relayed) PostHangUp(call, id);
      return absl::CancelledError();
    }
    const auto known = static_cast<JobState>(request.state());
    if (!request.until_end() &&
        ((job->state != known && DisplayState(*job) != known) || SinceBoot() >= until))
      break;
    seen = call.engine.AwaitChange(seen.get(), std::chrono::milliseconds(200));
  }
  return absl::OkStatus();
}

absl::Status HandleCreateStep(const ClientCall& call, const v1::StepRequest& request,
                              v1::StepGrant& reply) {
  const auto asked = Decode<StepRequest>(request);
  const auto until =
      std::chrono::steady_clock::now() + std::clamp(asked.patience, Duration(), Duration(60));
  const auto attempt_of = [&asked](const Snapshot& live) {
    return live.FindJob(asked.job) == nullptr ? nullptr : live.FindJob(asked.job)->attempt;
  };
  const auto gives_up = [&] {
    return call.IsCancelled() || std::chrono::steady_clock::now() >= until;
  };
  const std::shared_ptr<std::timed_mutex> queue = call.services.step_queues.QueueOf(request);
  std::unique_lock turn(*queue, std::defer_lock);
  for (auto seen = call.engine.snapshot();;) {
    if (const Job* job = seen->FindJob(asked.job); job != nullptr && HasSayOver(call.caller, *job))
      WEFT_RETURN_IF_ERROR(CheckOwnerExists(*job, call.services.users));
    const auto tried = attempt_of(*seen);
    const absl::StatusOr<StepGrant> grant =
        call.Commit([&](Core& core) { return core.CreateStep(call.caller, asked); });
    if (grant.ok()) reply = Encode(*grant);
    if (!absl::IsResourceExhausted(grant.status())) return grant.status();
    while (!turn && !turn.try_lock_for(std::chrono::seconds(1))) {
      if (gives_up()) return grant.status();
    }
    // Asking again is pointless until the job's attempt has changed, as it does when a step ends.
    while (attempt_of(*seen) == tried) {
      if (gives_up()) return grant.status();
      seen = call.engine.AwaitChange(seen.get(), std::chrono::milliseconds(200));
    }
    if (call.IsCancelled()) return grant.status();
  }
}

}  // namespace

void ClientService::AddJobMethods() {
  Add(methods::kSubmit, Needs::kUser, HandleSubmit);
  Add(methods::kSubmitMany, Needs::kUser, HandleSubmitMany, WeighSubmissions);
  Add(methods::kRehearse, Needs::kUser, HandleRehearse);
  Add(methods::kControlJobs, Needs::kUser, HandleControlJobs);
  Add(methods::kAttendJob, Needs::kUser, HandleAttendJob);
  Add(methods::kCreateStep, Needs::kUser, HandleCreateStep);
}

}  // namespace weft
