// The methods of ClientService that serve `sacctmgr archive`.
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "base/text.h"
#include "codec/controller.h"
#include "config/keys/retention_keys.h"
#include "daemon/controller/services/client_service.h"
#include "daemon/controller/services/past_jobs.h"
#include "model/attempt_key.h"
#include "query/imported_jobs.h"

namespace weft {
namespace {

absl::Status HandlePurgeRecords(const ClientCall& call, const v1::PurgeRequest& request,
                                v1::Notices& reply) {
  Settings settings = call.engine.snapshot()->cluster().settings;
  std::vector<std::string> given;
  for (const v1::Setting& message : request.settings()) {
    const auto setting = Decode<Setting>(message);
    WEFT_RETURN_IF_ERROR(ReadKeyStrictly(RetentionKeys(), setting, settings));
    given.push_back(absl::StrCat(setting.key, "=", setting.value));
  }
  WEFT_RETURN_IF_ERROR(call.Audit({"Archive Dump", call.services.name, absl::StrJoin(given, " ")}));
  WEFT_ASSIGN_OR_RETURN(const auto lines, call.services.purge_now(settings));
  codec::Put(lines, *reply.mutable_lines());
  return absl::OkStatus();
}

// Puts an archive's jobs and steps back, unless history has them.
class ArchiveLoader {
 public:
  ArchiveLoader(const ClientCall& call, std::string path) : call_(call), file_(std::move(path)) {}

  absl::StatusOr<std::string> Load() {
    WEFT_RETURN_IF_ERROR(ForEachJob([this](const Job& job) { return Survey(job); }));
    WEFT_RETURN_IF_ERROR(FindPurgedPeriod());
    // The ids are reserved first, so that no new job can take one after it has been checked.
    WEFT_RETURN_IF_ERROR(call_.Commit([this](Core& core) {
      core.ReserveJobIds(call_.caller, last_id_.value() + 1);
      return absl::OkStatus();
    }));
    WEFT_RETURN_IF_ERROR(ForEachJob([this](const Job& job) { return Find(job).status(); }));
    WEFT_RETURN_IF_ERROR(ForEachJob([this](Job job) { return Add(std::move(job)); }));
    WEFT_RETURN_IF_ERROR(Store());
    return absl::StrCat("loaded ", Plural(added_jobs_, "job record"), " and ",
                        Plural(added_steps_, "step"));
  }

 private:
  // The records that history has under a job's id.
  struct Stored {
    bool has_attempt = false;
    std::optional<Job> later;  // The last attempt, if that comes after the job's.
  };

  absl::Status ForEachJob(absl::FunctionRef<absl::Status(Job)> visit) {
    absl::Status status;
    WEFT_RETURN_IF_ERROR(
        file_.ReadEnded({.sequence = INT64_MAX, .earlier_runs = true}, [&](Job job) {
          status = call_.IsCancelled() ? absl::CancelledError() : visit(std::move(job));
          return status.ok();
        }));
    return status;
  }

  absl::Status Survey(const Job& job) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<Step> steps, file_.ReadSteps(job, INT64_MAX));
    WEFT_RETURN_IF_ERROR(CheckPastJob(job, steps));
    if (!keys_.insert(AttemptKey(job.id, job.restarts)).second)
      return Invalid("it is damaged: it has two records of job ", job.id.value());
    last_id_ = std::max({last_id_, job.id, job.array_id});
    period_ = {std::min(period_.since, job.submit_time), std::max(period_.until, job.end_time)};
    return Find(job).status();
  }

  // Records are purged in the order of their ends, and leave sums for sreport.
  absl::Status FindPurgedPeriod() {
    return call_.services.archive.ReadPurgedUsage(period_, [this](const UsageSpan& span) {
      if (span.kind != UsageSpan::Kind::kAllocated && span.kind != UsageSpan::Kind::kWaiting)
        return;
      purged_ = {std::min(purged_.since, span.start), std::max(purged_.until, span.end)};
    });
  }

  // Fails if another job has the id.
  absl::StatusOr<Stored> Find(const Job& job) {
    const auto live = call_.engine.snapshot();
    Stored stored;
    bool is_other = false;
    WEFT_RETURN_IF_ERROR(call_.services.archive.ReadEnded(
        {.sequence = live->sequence, .job = {.id = job.id}, .earlier_runs = true}, [&](Job own) {
          if (own.id != job.id) return false;  // An array's tasks follow.
          stored.has_attempt |= own.restarts == job.restarts;
          is_other |= own.spec->owner.uid != job.spec->owner.uid ||
                      (own.restarts == job.restarts && own.submit_time != job.submit_time);
          if (own.restarts > job.restarts) stored.later = std::move(own);
          return true;
        }));
    if (is_other || (!stored.has_attempt && live->AnyNamed({.id = job.id})))
      return Refused(
          "its job ", job.id.value(),
          " has the id of another job of this cluster; load it into a cluster of its own, "
          "as from weft up");
    return stored;
  }

  absl::Status Add(Job job) {
    constexpr size_t kMostHeld = 1000;
    WEFT_ASSIGN_OR_RETURN(Stored stored, Find(job));
    WEFT_ASSIGN_OR_RETURN(std::vector<Step> steps, file_.ReadSteps(job, INT64_MAX));
    WEFT_RETURN_IF_ERROR(CheckPastJob(job, steps));
    WEFT_ASSIGN_OR_RETURN(const std::vector<Step> known,
                          call_.services.archive.ReadSteps(job, INT64_MAX));
    std::erase_if(steps, [&known](const Step& step) {
      return std::ranges::binary_search(known, step.id, {}, &Step::id);
    });
    if (stored.has_attempt && steps.empty()) return absl::OkStatus();
    added_jobs_ += stored.has_attempt ? 0 : 1;
    added_steps_ += std::ssize(steps);
    job.is_in_purged_usage = job.end_time >= purged_.since && job.end_time <= purged_.until;
    held_.push_back({std::move(job), std::move(steps), stored.has_attempt});
    // Storing an attempt marks those before it as earlier ones.
    if (stored.later && !stored.has_attempt) held_.push_back({*std::move(stored.later)});
    return held_.size() < kMostHeld ? absl::OkStatus() : Store();
  }

  absl::Status Store() { return StorePastJobs(call_, "Archive Load", std::exchange(held_, {})); }

  const ClientCall& call_;
  Archive file_;
  absl::flat_hash_set<int64_t> keys_;
  JobId last_id_;
  UsageQuery period_{kNever, kNoTime};  // In which the archive's jobs lie.
  UsageQuery purged_{kNever, kNoTime};  // The part of it for which the cluster has sums.
  std::vector<PastJob> held_;
  int64_t added_jobs_ = 0;
  int64_t added_steps_ = 0;
};

absl::Status HandleLoadArchive(const ClientCall& call, const v1::Name& request,
                               v1::Notices& reply) {
  const std::string& path = request.name();
  if (!path.starts_with('/') || path.size() > kMaxTextBytes)
    return Invalid("the archive needs an absolute path on the controller's host, of at most ",
                   kMaxTextBytes, " bytes");
  const std::scoped_lock turn(call.services.imports);
  const absl::Status status = Assign(ArchiveLoader(call, path).Load(), *reply.add_lines());
  // SQLite's errors name the file already.
  return absl::StartsWith(status.message(), path) ? status : WithContext(Printable(path), status);
}

}  // namespace

void ClientService::AddArchiveMethods() {
  Add(methods::kPurgeRecords, Needs::kRoot, HandlePurgeRecords);
  Add(methods::kLoadArchive, Needs::kRoot, HandleLoadArchive);
}

}  // namespace weft
