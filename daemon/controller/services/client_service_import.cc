// The methods of ClientService that serve `weft import`.
#include "base/text.h"
#include "codec/controller.h"
#include "codec/import.h"
#include "daemon/controller/services/client_service.h"
#include "daemon/controller/services/past_jobs.h"
#include "query/imported_jobs.h"

namespace weft {
namespace {

absl::StatusOr<std::vector<PastJob>> DecodeOfferedJobs(const v1::JobImport& request) {
  std::vector<PastJob> offers;
  for (const v1::ImportedJob& each : request.jobs()) {
    PastJob& offer = offers.emplace_back(PastJob{Decode<Job>(each.job())});
    codec::Get(each.steps(), offer.steps);
    WEFT_RETURN_IF_ERROR(CheckImportedJob(offer.job, offer.steps));
  }
  return offers;
}

absl::Status HandleImportJobs(const ClientCall& call, const v1::JobImport& request,
                              v1::JobImportResult& reply) {
  if (request.next_job_id() > kLastImportedId)
    return Invalid("Invalid job id specified: the next id would be ", request.next_job_id(),
                   ", and the limit is ", kLastImportedId);
  WEFT_ASSIGN_OR_RETURN(std::vector<PastJob> offers, DecodeOfferedJobs(request));
  uint32_t least = request.next_job_id();
  for (const PastJob& offer : offers)
    least = std::max(least, std::max(offer.job.id, offer.job.array_id).value() + 1);

  const std::scoped_lock turn(call.services.imports);
  // The ids are reserved first, so that no new job can take one after it has been checked.
  WEFT_ASSIGN_OR_RETURN(const uint32_t next_id,
                        call.Commit([&](Core& core) -> absl::StatusOr<uint32_t> {
                          return core.ReserveJobIds(call.caller, request.dry_run() ? 0 : least);
                        }));
  reply.set_next_job_id(std::max(next_id, least));
  const auto snapshot = call.engine.snapshot();
  const auto history = call.History();
  ImportedJobChecker checker(*snapshot, history);
  std::vector<PastJob> news;
  for (PastJob& offer : offers) {
    using enum ImportedJobChecker::Novelty;
    WEFT_ASSIGN_OR_RETURN(auto novelty, checker.Check(offer.job));
    WEFT_ASSIGN_OR_RETURN(const bool is_purged, call.services.archive.IsPurgedImport(offer.job));
    if (is_purged) novelty = kKnown;
    if (novelty == kKnown) reply.set_known(reply.known() + 1);
    if (novelty == kClash) reply.add_clashes(offer.job.id.value());
    if (novelty == kNew) news.push_back(std::move(offer));
  }
  reply.set_added(static_cast<uint32_t>(news.size()));
  return request.dry_run() ? absl::OkStatus() : StorePastJobs(call, "Import Jobs", news);
}

absl::Status HandleImportLicenses(const ClientCall& call, const v1::LicenseImport& request,
                                  v1::Notices& reply) {
  std::vector<ResourceCount> licenses;
  codec::Get(request.licenses(), licenses);
  WEFT_ASSIGN_OR_RETURN(const auto lines,
                        call.services.configurator.ImportLicenses(call.engine, call.caller,
                                                                  licenses, request.dry_run()));
  codec::Put(lines, *reply.mutable_lines());
  return absl::OkStatus();
}

absl::Status HandlePreviewAccounts(const ClientCall& call, const v1::AccountEdit& request,
                                   v1::Empty& /*reply*/) {
  return PlanAccountChange(*call.engine.snapshot(), call.caller, Decode<AccountEdit>(request))
      .status();
}

absl::Status HandleGetLastImport(const ClientCall& call, const v1::Empty& /*request*/,
                                 v1::ImportRecord& reply) {
  WEFT_ASSIGN_OR_RETURN(const ImportRecord record, call.services.archive.ReadLastImport());
  reply = Encode(record);
  return absl::OkStatus();
}

absl::Status HandleFinishImport(const ClientCall& call, const v1::ImportRecord& request,
                                v1::Empty& /*reply*/) {
  auto record = Decode<ImportRecord>(request);
  const std::scoped_lock turn(call.services.imports);
  WEFT_ASSIGN_OR_RETURN(const ImportRecord earlier, call.services.archive.ReadLastImport());
  return call.Commit([&](Core& core) {
    core.FinishImport(call.caller, earlier.usage, std::move(record));
    return absl::OkStatus();
  });
}

}  // namespace

void ClientService::AddImportMethods() {
  Add(methods::kGetLastImport, Needs::kRoot, HandleGetLastImport);
  Add(methods::kImportJobs, Needs::kRoot, HandleImportJobs);
  Add(methods::kImportLicenses, Needs::kRoot, HandleImportLicenses);
  Add(methods::kPreviewAccounts, Needs::kRoot, HandlePreviewAccounts);
  Add(methods::kFinishImport, Needs::kRoot, HandleFinishImport);
}

}  // namespace weft
