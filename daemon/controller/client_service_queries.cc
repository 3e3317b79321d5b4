// The calls that only ask, and are answered from a snapshot and the archive.
#include "codec/accounts.h"
#include "codec/listing.h"
#include "daemon/controller/client_service.h"
#include "os/process.h"
#include "policy/access.h"
#include "query/filter.h"
#include "query/why.h"
#include "rpc/channel.h"

namespace weft {

absl::StatusOr<bool> ClientService::List(const QueryContext& context, const JobQuery& query,
                                         const Estimates* estimates,
                                         absl::FunctionRef<bool(JobView)> visit) {
  absl::Status steps_read;
  WEFT_ASSIGN_OR_RETURN(
      const bool known, weft::ListJobs(context, query, estimates, History(), [&](JobView view) {
        if (query.ended_steps && view.job.attempt && view.job.attempt->last_step_id > 0) {
          steps_read = Assign(services_.archive.ReadSteps(view.job, context.snapshot.sequence),
                              view.ended_steps);
        }
        return steps_read.ok() && visit(std::move(view));
      }));
  WEFT_RETURN_IF_ERROR(steps_read);
  return known;
}

absl::Status ClientService::SendJobs(const Caller& caller, const v1::JobQuery& request,
                                     grpc::ServerWriter<v1::JobListing>& writer) {
  constexpr int kJobsPerPart = 256;
  const auto query = Decode<JobQuery>(request);
  const auto snapshot = engine_.snapshot();
  const QueryContext asked{*snapshot, caller, Now()};
  const auto estimates = query.estimates ? services_.forecaster.For(snapshot, asked.now) : nullptr;
  std::unique_lock turn(services_.listings, std::defer_lock);
  if (query.filter.jobs.empty()) turn.lock();
  ListingEncoder encoder;
  ReusedMessage<v1::JobListing> part;
  WEFT_ASSIGN_OR_RETURN(const bool known, List(asked, query, estimates.get(), [&](JobView view) {
                          request.brief() ? encoder.Encode(std::move(view), *part->add_jobs())
                                          : Wire<JobView>::Encode(view, *part->add_jobs());
                          if (part->jobs_size() < kJobsPerPart) return true;
                          if (turn) turn.unlock();  // A slow reader must hold up no other.
                          const bool written = writer.Write(*part);
                          part.Reset();
                          turn.lock();
                          return written;
                        }));
  if (turn) turn.unlock();
  *part->mutable_header() = Encode(DescribeHeader(asked));
  part->set_ids_known(known);
  writer.WriteLast(*part, {});
  return absl::OkStatus();
}

grpc::Status ClientService::ListJobs(Context* context, const v1::JobQuery* request,
                                     grpc::ServerWriter<v1::JobListing>* writer) {
  return Serve(context, Needs::kAnyone,
               [&](const Caller& caller) { return SendJobs(caller, *request, *writer); });
}

grpc::Status ClientService::ExplainJob(Context* context, const v1::JobRef* request,
                                       v1::Explanations* reply) {
  return Serve(context, Needs::kAnyone, [&](const Caller& caller) {
    const std::scoped_lock turn(services_.explanations);
    const auto snapshot = engine_.snapshot();
    const auto estimates = services_.forecaster.For(snapshot, Now());
    WEFT_ASSIGN_OR_RETURN(const std::vector<Explanation> explanations,
                          weft::ExplainJob({*snapshot, caller, Now()}, Decode<JobRef>(*request),
                                           *estimates, History()));
    codec::Put(explanations, *reply->mutable_jobs());
    return absl::OkStatus();
  });
}

grpc::Status ClientService::WatchJobs(Context* context, const v1::WatchRequest* request,
                                      grpc::ServerWriter<v1::JobEvents>* writer) {
  return Serve(context, Needs::kAnyone, [&](const Caller& caller) {
    const auto asked = Decode<WatchRequest>(*request);
    WEFT_ASSIGN_OR_RETURN(const Selector selector,
                          Selector::Make({.jobs = asked.jobs, .users = asked.users}));
    auto seen = engine_.snapshot();
    WEFT_ASSIGN_OR_RETURN(const uint64_t last, services_.archive.ReadLastCursor(seen->sequence));
    JobEvents part{.cursor = asked.after.value_or(last)};
    if (part.cursor > last)
      return absl::OutOfRangeError(
          absl::StrCat("the cursor is ", part.cursor, ", and the cluster's last event is ", last));
    for (bool first = true; !context->IsCancelled(); first = false) {
      WEFT_ASSIGN_OR_RETURN(part.events, services_.archive.ReadEvents(part.cursor, seen->sequence));
      const bool caught_up = part.events.empty();
      if (!caught_up) part.cursor = part.events.back().cursor;
      std::erase_if(part.events, [&](const JobEvent& event) {
        return !IsWatched({*seen, caller}, selector, event);
      });
      if ((first || !part.events.empty()) && !writer->Write(Encode(part))) break;
      if (!caught_up) continue;
      if (!asked.follow) return absl::OkStatus();
      seen = engine_.AwaitChange(seen.get(), std::chrono::milliseconds(500));
    }
    return absl::CancelledError();
  });
}

grpc::Status ClientService::WaitJob(Context* context, const v1::JobRef* request,
                                    v1::Empty* /*reply*/) {
  return Serve(context, Needs::kAnyone, [&](const Caller&) {
    const auto ref = Decode<JobRef>(*request);
    for (auto seen = engine_.snapshot(); seen->AnyNamed(ref);) {
      if (context->IsCancelled()) return absl::CancelledError();
      seen = engine_.AwaitChange(seen.get(), std::chrono::milliseconds(500));
    }
    return absl::OkStatus();
  });
}

grpc::Status ClientService::GetScript(Context* context, const v1::JobRef* request,
                                      v1::Script* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    const JobQuery query{.filter = {.jobs = {Decode<JobRef>(*request).ToString()}},
                         .lookback = Lookback::kHistory};
    std::optional<Job> job;
    WEFT_RETURN_IF_ERROR(
        List({*engine_.snapshot(), caller, Now()}, query, nullptr, [&job](JobView view) {
          job = std::move(view.job);
          return false;
        }).status());
    if (!job) return absl::NotFoundError("Invalid job id specified");
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller, *job));
    WEFT_ASSIGN_OR_RETURN(Payload payload, services_.archive.ReadPayload(job->SubmissionId()));
    reply->set_text(std::move(payload.script));
    return absl::OkStatus();
  });
}

grpc::Status ClientService::Describe(Context* context, const v1::Empty* /*request*/,
                                     v1::ClusterView* reply) {
  return Serve(context, Needs::kAnyone, [&](const Caller& caller) {
    ClusterView view = DescribeCluster({*engine_.snapshot(), caller, Now()});
    view.controller_host = services_.name;
    if (const std::string complaint = services_.configurator.Complaint();
        !complaint.empty() && caller.is_admin)
      view.config.push_back({std::string(kConfigErrorKey), complaint});
    *reply = Encode(view);
    return absl::OkStatus();
  });
}

grpc::Status ClientService::ListAccounts(Context* context, const v1::Empty* /*request*/,
                                         v1::AccountListing* reply) {
  return Serve(context, Needs::kAnyone, [&](const Caller& caller) {
    *reply = Encode(DescribeAccounts({*engine_.snapshot(), caller, Now()}));
    return absl::OkStatus();
  });
}

grpc::Status ClientService::ReportUsage(Context* context, const v1::UsageQuery* request,
                                        v1::UsageReport* reply) {
  return Serve(context, Needs::kAnyone, [&](const Caller& caller) {
    const auto query = Decode<UsageQuery>(*request);
    const auto snapshot = engine_.snapshot();

    WEFT_ASSIGN_OR_RETURN(std::vector<Outage> outages, services_.archive.ReadOutages(query.since));
    WEFT_ASSIGN_OR_RETURN(
        const UsageReport report,
        weft::ReportUsage({*snapshot, caller, Now()}, query, History(), std::move(outages)));
    *reply = Encode(report);
    return absl::OkStatus();
  });
}

}  // namespace weft
