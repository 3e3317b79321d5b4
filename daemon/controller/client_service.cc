#include "daemon/controller/client_service.h"

#include "absl/cleanup/cleanup.h"
#include "codec/controller.h"
#include "daemon/controller/callers.h"
#include "os/process.h"
#include "policy/access.h"
#include "rpc/channel.h"

namespace weft {

grpc::Status ClientService::Serve(const Context* context, Needs needs,
                                  absl::FunctionRef<absl::Status(const Caller&)> handler,
                                  int weight) {
  const auto serve = [&] {
    const Origin origin = listener_.OriginOf(*context);
    WEFT_ASSIGN_OR_RETURN(const Caller caller, Identify(*engine_.snapshot(), origin));
    if (needs != Needs::kAnyone && origin.anonymous)
      return Denied("an anonymous call can only look");
    if (needs != Needs::kAnyone && caller.only_asks)
      return Denied(origin.host, IsPrivileged(origin.user->uid)
                                     ? " is not among AdminHosts, so its root can only look"
                                     : " is not among LoginHosts, and you have no job there");
    if (needs == Needs::kRoot && (!caller.is_admin || caller.appointed))
      return Denied("only root and the controller's own user may do that");
    if (caller.is_admin) return handler(caller);
    WEFT_ASSIGN_OR_RETURN(const auto delay,
                          parts_.throttle.Enter(origin.user->uid, Throttle::Clock::now(), weight));
    const absl::Cleanup leave = [&] { parts_.throttle.Leave(origin.user->uid); };
    if (delay > Throttle::Clock::duration() &&
        WaitUntil(std::chrono::ceil<std::chrono::milliseconds>(delay),
                  [context] { return context->IsCancelled(); }))
      return absl::CancelledError();
    return handler(caller);
  };
  return ToGrpc(serve());
}

grpc::Status ClientService::Submit(Context* context, const v1::SubmitRequest* request,
                                   v1::Receipt* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    auto submission = Decode<Submission>(request->submission());
    const auto payload = std::make_shared<const Payload>(Decode<Payload>(request->payload()));
    WEFT_ASSIGN_OR_RETURN(const Receipt receipt, engine_.Call([&](Core& core) {
      return core.Submit(caller, std::move(submission), payload);
    }));
    *reply = Encode(receipt);
    return absl::OkStatus();
  });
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
        std::vector<std::pair<Submission, std::shared_ptr<const Payload>>> jobs;
        std::string last;
        for (const v1::SubmitRequest& each : request->requests()) {
          // Most have the script and environment of the one before, and the store then knows them
          // at once.
          std::string bytes = each.payload().SerializeAsString();
          const bool same = bytes == last && !jobs.empty();
          last = std::move(bytes);
          jobs.emplace_back(Decode<Submission>(each.submission()),
                            same ? jobs.back().second
                                 : std::make_shared<Payload>(Decode<Payload>(each.payload())));
        }
        std::vector<absl::StatusOr<Receipt>> receipts;
        WEFT_RETURN_IF_ERROR(engine_.Call([&](Core& core) {
          for (auto& [submission, payload] : jobs)
            receipts.push_back(core.Submit(caller, std::move(submission), payload));
          return absl::OkStatus();
        }));
        for (const absl::StatusOr<Receipt>& receipt : receipts) {
          v1::SubmitResult& result = *reply->add_results();
          if (receipt.ok()) *result.mutable_receipt() = Encode(*receipt);
          result.set_code(static_cast<uint32_t>(receipt.status().code()));
          result.set_error(std::string(receipt.status().message()));
        }
        return absl::OkStatus();
      },
      std::clamp(count, 1, kMostJobs));
}

grpc::Status ClientService::Rehearse(Context* context, const v1::Submission* request,
                                     v1::Receipt* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    WEFT_ASSIGN_OR_RETURN(const JobEntry entry, engine_.Call([&](Core& core) {
      return core.Rehearse(caller, Decode<Submission>(*request));
    }));
    const auto snapshot = engine_.snapshot();
    Receipt receipt{entry.job.id, snapshot->cluster().settings.cluster_name,
                    entry.job.spec->warnings};
    if (entry.job_class->layout != snapshot->layout)
      return absl::UnavailableError("the configuration has just changed");
    if (const std::optional<Estimate> estimate = EstimateNewcomer(*snapshot, Now(), entry)) {
      receipt.expected_start = estimate->start;
      receipt.partition = estimate->partition->name;
      receipt.nodes = snapshot->cluster().HostList(estimate->nodes);
      receipt.cpus =
          estimate->nodes.empty() ? entry.job_class->Best().fit->footprint.cpus : estimate->cpus;
    }
    *reply = Encode(receipt);
    return absl::OkStatus();
  });
}

grpc::Status ClientService::ControlJobs(Context* context, const v1::JobControl* request,
                                        v1::JobFaults* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    const auto control = Decode<JobControl>(*request);
    WEFT_ASSIGN_OR_RETURN(const auto faults, engine_.Call([&](Core& core) {
      return core.ControlJobs(caller, control);
    }));
    codec::Put(faults, *reply->mutable_faults());
    return absl::OkStatus();
  });
}

grpc::Status ClientService::AttendJob(Context* context, const v1::Attendance* request,
                                      v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    const bool relayed = listener_.OriginOf(*context).remote;
    return parts_.attendance.Attend(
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
    const auto run_of = [&asked](const Snapshot& live) {
      return live.FindJob(asked.job) == nullptr ? nullptr : live.FindJob(asked.job)->run;
    };
    for (auto seen = engine_.snapshot();;) {
      const auto tried = run_of(*seen);
      const absl::StatusOr<StepGrant> grant =
          engine_.Call([&](Core& core) { return core.CreateStep(caller, asked); });
      if (grant.ok()) *reply = Encode(*grant);
      if (!absl::IsResourceExhausted(grant.status())) return grant.status();
      // It is worth asking again only once something about the job has changed.
      while (run_of(*seen) == tried) {
        if (context->IsCancelled() || std::chrono::steady_clock::now() >= until)
          return grant.status();
        seen = engine_.AwaitChange(seen.get(), std::chrono::milliseconds(200));
      }
      if (context->IsCancelled()) return grant.status();
    }
  });
}

grpc::Status ClientService::EditReservation(Context* context, const v1::ReservationEdit* request,
                                            v1::Name* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return Assign(engine_.Call([&](Core& core) {
      return core.EditReservation(caller, Decode<ReservationEdit>(*request));
    }),
                  *reply->mutable_name());
  });
}

grpc::Status ClientService::EditLease(Context* context, const v1::LeaseEdit* request,
                                      v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return engine_.Call(
        [&](Core& core) { return core.EditLease(caller, Decode<LeaseEdit>(*request)); });
  });
}

grpc::Status ClientService::EditAccounts(Context* context, const v1::AccountEdit* request,
                                         v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return engine_.Call(
        [&](Core& core) { return core.EditAccounts(caller, Decode<AccountEdit>(*request)); });
  });
}

grpc::Status ClientService::UpdateNodes(Context* context, const v1::NodeUpdate* request,
                                        v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return engine_.Call(
        [&](Core& core) { return core.UpdateNodes(caller, Decode<NodeUpdate>(*request)); });
  });
}

grpc::Status ClientService::EditPartition(Context* context, const v1::PartitionEdit* request,
                                          v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return engine_.Call(
        [&](Core& core) { return core.EditPartition(caller, Decode<PartitionEdit>(*request)); });
  });
}

grpc::Status ClientService::Reconfigure(Context* context, const v1::Empty* /*request*/,
                                        v1::Notices* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    WEFT_ASSIGN_OR_RETURN(const auto lines, parts_.configurator.Apply(engine_, caller));
    codec::Put(lines, *reply->mutable_lines());
    return absl::OkStatus();
  });
}

grpc::Status ClientService::PreviewConfig(Context* context, const v1::ConfigText* request,
                                          v1::Notices* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    WEFT_ASSIGN_OR_RETURN(const auto lines, Configurator::Preview(*engine_.snapshot(), caller,
                                                                  Decode<ConfigText>(*request)));
    codec::Put(lines, *reply->mutable_lines());
    return absl::OkStatus();
  });
}

}  // namespace weft
