// The methods of ClientService that submit and change jobs.
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "codec/controller.h"
#include "daemon/controller/callers.h"
#include "daemon/controller/client_service.h"
#include "model/script_messages.h"
#include "os/process.h"
#include "policy/access.h"

namespace weft {
namespace {

SubmitRules::Asker AskerOf(const ClientCall& call) {
  return {call.caller, [&call] { return call.IsCancelled(); }, call.services.stopping};
}

// A new job on its way to the core.
struct NewJob {
  PreparedSubmission prepared;
  std::shared_ptr<const Payload> payload;
  std::vector<std::string> messages;  // From job_submit.lua.
  // Set if the core need not see the job: the script has refused it, or it was submitted before.
  std::optional<absl::StatusOr<Receipt>> answer;

  absl::StatusOr<Receipt> Submit(Core& core, const Caller& caller) {
    return answer ? *answer : core.Submit(caller, prepared, payload);
  }

  // What the client is told.
  absl::StatusOr<Receipt> Reply(const ClientCall& call, absl::StatusOr<Receipt> receipt) const {
    if (!receipt.ok())
      return WithScriptMessages(
          WithAdvice(*call.engine.snapshot(), call.caller, prepared.refused, receipt.status()),
          messages);
    receipt->messages = messages;
    return receipt;
  }
};

// `rules` may be null. `request` is the whole message in which the job came.
NewJob PrepareNewJob(const ClientCall& call, SubmitRules* rules, Submission submission,
                     std::shared_ptr<const Payload> payload,
                     const google::protobuf::MessageLite& request) {
  if (rules == nullptr)
    return {Prepare(*call.engine.snapshot(), call.History(), std::move(submission)),
            std::move(payload)};
  ScriptedSubmission scripted =
      rules->Submit(AskerOf(call), *call.engine.snapshot(), std::move(submission),
                    std::move(payload), request.SerializeAsString());
  NewJob job{Prepare(*call.engine.snapshot(), call.History(), std::move(scripted.submission)),
             std::move(scripted.payload), std::move(scripted.messages)};
  job.prepared.admin_comment = std::move(scripted.admin_comment);
  job.prepared.script = std::move(scripted.choices);
  if (!scripted.refusal.ok()) job.answer.emplace(scripted.refusal);
  return job;
}

absl::StatusOr<std::vector<NewJob>> PrepareNewJobs(
    const ClientCall& call, const std::vector<const v1::SubmitRequest*>& requests) {
  const std::shared_ptr<SubmitRules> rules = call.services.configurator.submit_rules();
  // The script must not see again a job that an earlier try of the request has submitted.
  std::vector<JobId> earlier(requests.size());
  const auto find_earlier = [&](Core& core) -> absl::Status {
    for (size_t i = 0; i < requests.size(); ++i) {
      const std::string& key = requests[i]->submission().idempotency_key();
      if (key.size() <= kMaxTextBytes)
        WEFT_RETURN_IF_ERROR(Assign(core.FindSubmission(call.caller.owner.uid, key), earlier[i]));
    }
    return absl::OkStatus();
  };
  if (rules) WEFT_RETURN_IF_ERROR(call.Commit(find_earlier));

  std::vector<NewJob> jobs;
  std::shared_ptr<const Payload> payload;
  std::string last_payload;
  for (const v1::SubmitRequest* request : requests) {
    if (const JobId id = earlier[jobs.size()]; id != kNoJob) {
      jobs.emplace_back().answer.emplace(
          Receipt{id, call.engine.snapshot()->cluster().settings.cluster_name});
      continue;
    }
    // Most jobs have the same script and environment as the job before. Sharing one Payload lets
    // the store skip hashing them again.
    std::string bytes = requests.size() > 1 ? request->payload().SerializeAsString() : "";
    if (!payload || bytes != last_payload)
      payload = std::make_shared<Payload>(Decode<Payload>(request->payload()));
    last_payload = std::move(bytes);
    jobs.push_back(PrepareNewJob(call, rules.get(), Decode<Submission>(request->submission()),
                                 payload, *request));
  }
  return jobs;
}

absl::Status HandleSubmit(const ClientCall& call, const v1::SubmitRequest& request,
                          v1::Receipt& reply) {
  WEFT_ASSIGN_OR_RETURN(std::vector<NewJob> jobs, PrepareNewJobs(call, {&request}));
  NewJob& job = jobs.front();
  const auto submit = [&](Core& core) { return job.Submit(core, call.caller); };
  WEFT_ASSIGN_OR_RETURN(const Receipt receipt, job.Reply(call, call.Commit(submit)));
  reply = Encode(receipt);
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
  std::vector<const v1::SubmitRequest*> each_request;
  each_request.reserve(static_cast<size_t>(requests.requests_size()));
  for (const v1::SubmitRequest& each : requests.requests()) each_request.push_back(&each);
  WEFT_ASSIGN_OR_RETURN(std::vector<NewJob> jobs, PrepareNewJobs(call, each_request));
  if (jobs.empty()) return absl::OkStatus();

  std::vector<absl::StatusOr<Receipt>> receipts;
  const auto submit_next = [&](Core& core) {
    receipts.push_back(jobs[receipts.size()].Submit(core, call.caller));
    return receipts.size() < jobs.size();
  };
  size_t committed = 0;
  absl::Status stored = call.engine.CallInSlices(call.caller, submit_next, committed);
  if (committed == 0) return stored;

  for (size_t i = 0; i < jobs.size(); ++i) {
    const absl::StatusOr<Receipt> receipt =
        i < committed ? jobs[i].Reply(call, receipts[i]) : absl::StatusOr<Receipt>(stored);
    const absl::Status& status = receipt.status();
    v1::SubmitResult& result = *results.add_results();
    if (status.ok()) *result.mutable_receipt() = Encode(*receipt);
    result.set_code(static_cast<uint32_t>(status.code()));
    result.set_error(std::string(status.message()));
  }
  return absl::OkStatus();
}

absl::Status HandleRehearse(const ClientCall& call, const v1::Submission& request,
                            v1::Receipt& reply) {
  auto submission = Decode<Submission>(request);
  submission.idempotency_key.clear();
  const auto payload = std::make_shared<Payload>(std::exchange(submission.payload, {}));
  NewJob tried = PrepareNewJob(call, call.services.configurator.submit_rules().get(),
                               std::move(submission), payload, request);
  if (tried.answer) return tried.Reply(call, *tried.answer).status();
  const absl::StatusOr<Job> job =
      call.Commit([&](Core& core) { return core.WillRun(call.caller, tried.prepared); });
  if (!job.ok()) return tried.Reply(call, job.status()).status();

  const std::scoped_lock turn(call.services.explanations);
  if (call.IsCancelled()) return absl::CancelledError();
  const auto snapshot = call.engine.snapshot();
  Receipt receipt{job->id, snapshot->cluster().settings.cluster_name, job->spec->warnings,
                  tried.messages};
  if (const std::optional<Estimate> estimate = EstimateNewcomer(*snapshot, Now(), *job)) {
    receipt.expected_start = estimate->start;
    receipt.partition = estimate->partition->name;
    receipt.nodes = snapshot->cluster().HostList(estimate->nodes);
    receipt.cpus = estimate->cpus;
  }
  reply = Encode(receipt);
  return absl::OkStatus();
}

// Puts the task's jobs to job_submit.lua, and adds the script's messages to the reply, each once.
absl::Status ConsultSubmitRules(const ClientCall& call, SubmitRules& rules, const Snapshot& live,
                                JobAction action, JobControlTask& task, v1::JobFaults& reply) {
  constexpr int kMostMessages = 200;
  return task.ConsultScript(live, call.History(), [&](const Job& job, ScriptedUpdate& update) {
    std::vector<std::string> messages;
    absl::Status status = rules.Modify(AskerOf(call), live, action, job, update, messages);
    for (const std::string& message : messages) {
      if (reply.messages_size() < kMostMessages &&
          std::find(reply.messages().begin(), reply.messages().end(), message) ==
              reply.messages().end())
        reply.add_messages(message);
    }
    return status;
  });
}

absl::Status HandleControlJobs(const ClientCall& call, const v1::JobControl& request,
                               v1::JobFaults& reply) {
  auto control = Decode<JobControl>(request);
  const JobAction action =
      control.action == JobAction::kAmend ? JobAction::kUpdate : control.action;
  const bool modifies = action == JobAction::kUpdate || action == JobAction::kHold ||
                        action == JobAction::kUserHold || action == JobAction::kRelease;
  const std::shared_ptr<SubmitRules> rules =
      modifies ? call.services.configurator.submit_rules() : nullptr;
  // Under a script, a user's updates take turns too, so that it sees the result of the last.
  std::unique_lock turn(call.services.job_updates.Of(call.caller.owner.uid), std::defer_lock);
  if (rules || std::ranges::any_of(control.settings, [](const Setting& setting) {
        return absl::EqualsIgnoreCase(setting.key, "Dependency");
      }))
    turn.lock();
  std::shared_ptr<const Snapshot> live = call.engine.snapshot();
  WEFT_ASSIGN_OR_RETURN(
      JobControlTask task,
      JobControlTask::Plan({*live, call.caller, Now()}, call.History(), std::move(control)));
  if (rules) WEFT_RETURN_IF_ERROR(ConsultSubmitRules(call, *rules, *live, action, task, reply));
  live.reset();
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

// Root may run a step in another user's job, and that is audited.
absl::StatusOr<StepGrant> CreateAuditedStep(Core& core, const Caller& caller,
                                            const StepRequest& request) {
  absl::StatusOr<StepGrant> grant = core.CreateStep(caller, request);
  if (grant.ok() && !Owns(caller, grant->job))
    core.Audit(caller,
               {"Add Steps", absl::StrCat(grant->job.Label(), ".", grant->step.label),
                absl::StrCat("User=", grant->job.spec->owner.user, " Name=", grant->step.name)});
  return grant;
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
        call.Commit([&](Core& core) { return CreateAuditedStep(core, call.caller, asked); });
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
