// The part of ClientService that submits and changes jobs.
#include "absl/strings/match.h"
#include "codec/controller.h"
#include "daemon/controller/callers.h"
#include "daemon/controller/client_service.h"
#include "os/process.h"
#include "policy/access.h"

namespace weft {

grpc::Status ClientService::Submit(Context* context, const v1::SubmitRequest* request,
                                   v1::Receipt* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    PreparedSubmission prepared =
        Prepare(*engine_.snapshot(), History(), Decode<Submission>(request->submission()));
    const auto payload = std::make_shared<const Payload>(Decode<Payload>(request->payload()));
    const absl::StatusOr<Receipt> receipt =
        engine_.Call(caller, [&](Core& core) { return core.Submit(caller, prepared, payload); });
    if (!receipt.ok())
      return WithAdvice(*engine_.snapshot(), caller, prepared.refused, receipt.status());
    *reply = Encode(*receipt);
    return absl::OkStatus();
  });
}

absl::Status ClientService::SubmitEach(const Caller& caller, const v1::SubmitRequests& requests,
                                       v1::SubmitResults& results) {
  std::vector<std::pair<PreparedSubmission, std::shared_ptr<const Payload>>> jobs;
  std::string last;
  for (const v1::SubmitRequest& each : requests.requests()) {
    // Most have the script and environment of the one before, and the store then knows them at
    // once.
    std::string bytes = each.payload().SerializeAsString();
    const bool same = bytes == last && !jobs.empty();
    last = std::move(bytes);
    jobs.emplace_back(
        Prepare(*engine_.snapshot(), History(), Decode<Submission>(each.submission())),
        same ? jobs.back().second : std::make_shared<Payload>(Decode<Payload>(each.payload())));
  }
  if (jobs.empty()) return absl::OkStatus();

  std::vector<absl::StatusOr<Receipt>> receipts;
  const auto submit_next = [&](Core& core) {
    auto& [prepared, payload] = jobs[receipts.size()];
    receipts.push_back(core.Submit(caller, prepared, payload));
    return receipts.size() < jobs.size();
  };
  size_t committed = 0;
  absl::Status stored = engine_.CallInSlices(caller, submit_next, committed);
  if (committed == 0) return stored;

  for (size_t i = 0; i < jobs.size(); ++i) {
    const absl::Status status =
        i < committed
            ? WithAdvice(*engine_.snapshot(), caller, jobs[i].first.refused, receipts[i].status())
            : stored;
    v1::SubmitResult& result = *results.add_results();
    if (status.ok()) *result.mutable_receipt() = Encode(*receipts[i]);
    result.set_code(static_cast<uint32_t>(status.code()));
    result.set_error(std::string(status.message()));
  }
  return absl::OkStatus();
}

grpc::Status ClientService::SubmitMany(Context* context, const v1::SubmitRequests* request,
                                       v1::SubmitResults* reply) {
  constexpr int kMostJobs = 1000;
  const int count = request->requests_size();
  return Serve(
      context, Needs::kUser,
      [&](const Caller& caller) {
        if (count > kMostJobs)
          return Invalid("Invalid request: it has ", count, " jobs, and the limit is ", kMostJobs);
        return SubmitEach(caller, *request, *reply);
      },
      std::clamp(count, 1, kMostJobs));
}

grpc::Status ClientService::Rehearse(Context* context, const v1::Submission* request,
                                     v1::Receipt* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    PreparedSubmission prepared =
        Prepare(*engine_.snapshot(), History(), Decode<Submission>(*request));
    const absl::StatusOr<Job> job =
        engine_.Call(caller, [&](Core& core) { return core.WillRun(caller, prepared); });
    if (!job.ok()) return WithAdvice(*engine_.snapshot(), caller, prepared.refused, job.status());

    const std::scoped_lock turn(services_.explanations);
    if (context->IsCancelled()) return absl::CancelledError();
    const auto snapshot = engine_.snapshot();
    Receipt receipt{job->id, snapshot->cluster().settings.cluster_name, job->spec->warnings};
    if (const std::optional<Estimate> estimate = EstimateNewcomer(*snapshot, Now(), *job)) {
      receipt.expected_start = estimate->start;
      receipt.partition = estimate->partition->name;
      receipt.nodes = snapshot->cluster().HostList(estimate->nodes);
      receipt.cpus = estimate->cpus;
    }
    *reply = Encode(receipt);
    return absl::OkStatus();
  });
}

grpc::Status ClientService::ControlJobs(Context* context, const v1::JobControl* request,
                                        v1::JobFaults* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    auto control = Decode<JobControl>(*request);
    std::unique_lock turn(services_.dependency_updates.at(caller.owner.uid.value() %
                                                          services_.dependency_updates.size()),
                          std::defer_lock);
    if (std::ranges::any_of(control.settings, [](const Setting& setting) {
          return absl::EqualsIgnoreCase(setting.key, "Dependency");
        }))
      turn.lock();
    WEFT_ASSIGN_OR_RETURN(
        JobControlTask task,
        JobControlTask::Plan({*engine_.snapshot(), caller, Now()}, History(), std::move(control)));
    // Even a request with nothing to do goes through the engine, which makes sure that this
    // controller still leads.
    const auto act_on_next = [&task](Core& core) {
      if (!task.done()) core.Advance(task);
      return !task.done();
    };
    size_t committed = 0;
    const absl::Status stored = engine_.CallInSlices(caller, act_on_next, committed);
    WEFT_RETURN_IF_ERROR(AfterPartialCommit(stored, committed, "job"));
    codec::Put(task.TakeFaults(*engine_.snapshot()), *reply->mutable_faults());
    return absl::OkStatus();
  });
}

grpc::Status ClientService::AttendJob(Context* context, const v1::Attendance* request,
                                      v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    const bool relayed = listener_.OriginOf(*context).remote;
    return services_.keepalive.Attend(
        caller, JobId(request->job()),
        request->until_end() ? std::nullopt
                             : std::optional(static_cast<JobState>(request->state())),
        [&] { return request->hung_up() || (!relayed && context->IsCancelled()); },
        [context] { return context->IsCancelled(); });
  });
}

grpc::Status ClientService::CreateStep(Context* context, const v1::StepRequest* request,
                                       v1::StepGrant* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    const auto asked = Decode<StepRequest>(*request);
    const auto until =
        std::chrono::steady_clock::now() + std::clamp(asked.patience, Duration(), Duration(60));
    const auto attempt_of = [&asked](const Snapshot& live) {
      return live.FindJob(asked.job) == nullptr ? nullptr : live.FindJob(asked.job)->attempt;
    };
    const auto gives_up = [&] {
      return context->IsCancelled() || std::chrono::steady_clock::now() >= until;
    };
    const std::shared_ptr<std::timed_mutex> queue = services_.step_queues.QueueOf(*request);
    std::unique_lock turn(*queue, std::defer_lock);
    for (auto seen = engine_.snapshot();;) {
      if (const Job* job = seen->FindJob(asked.job); job != nullptr && HasSayOver(caller, *job))
        WEFT_RETURN_IF_ERROR(CheckOwnerExists(*job, services_.users));
      const auto tried = attempt_of(*seen);
      const absl::StatusOr<StepGrant> grant =
          engine_.Call(caller, [&](Core& core) { return core.CreateStep(caller, asked); });
      if (grant.ok()) *reply = Encode(*grant);
      if (!absl::IsResourceExhausted(grant.status())) return grant.status();
      while (!turn && !turn.try_lock_for(std::chrono::seconds(1))) {
        if (gives_up()) return grant.status();
      }
      // It is worth asking again only once something about the job has changed.
      while (attempt_of(*seen) == tried) {
        if (gives_up()) return grant.status();
        seen = engine_.AwaitChange(seen.get(), std::chrono::milliseconds(200));
      }
      if (context->IsCancelled()) return grant.status();
    }
  });
}

}  // namespace weft
