#include "store/state_folder.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "os/file.h"
#include "store/archive.h"
#include "store/database.h"

namespace weft {
namespace {

absl::Status Damaged(const absl::Status& cause) {
  return absl::DataLossError(absl::StrCat("the state is damaged, and is left as it is: ",
                                          cause.message(), ". `weft restore` takes in a backup"));
}

// Since the backup was made, a job that waited may have run, and one that ran may have ended.
Job AfterRestore(Job job) {
  if (job.attempt) {
    EditAttempt(job, [](Attempt& attempt) { attempt.from_backup = true; });
  } else if (job.hold == Hold::kNone) {
    job.hold = Hold::kByAdmin;
    auto spec = std::make_shared<JobSpec>(*job.spec);
    spec->warnings.emplace_back("held, since it is from a backup and may have run already");
    job.spec = std::move(spec);
  }
  return job;
}

// Makes a backup safe to start from: no job id or epoch may be given out twice, and no revoked host
// may come back.
absl::Status PrepareBackup(const std::string& backup, const std::string& replaced, Time now) {
  constexpr uint32_t kIdsSkipped =
      1'000'000;  // If the replaced database cannot say how many were used.
  WEFT_ASSIGN_OR_RETURN(const auto journal, OpenJournal(backup, /*may_create=*/false));
  WEFT_ASSIGN_OR_RETURN(ChangeSet state, journal->Load());
  ChangeSet latest{.next_job_id = state.next_job_id + kIdsSkipped};
  if (const auto old =
          Exists(replaced) ? OpenJournal(replaced, /*may_create=*/false) : absl::NotFoundError("");
      old.ok())
    latest = (*old)->Load().value_or(latest);
  ChangeSet changes{
      .epoch = std::max({state.epoch, latest.epoch, static_cast<uint64_t>(UnixSeconds(now))}) + 1,
      .sequence = state.sequence + 1,
      .next_job_id = std::max(state.next_job_id, latest.next_job_id)};
  if (latest.hosts) {
    auto hosts = std::make_shared<Hosts>(*latest.hosts);
    for (HostRecord& record : hosts->records)
      record.sequence = std::min(record.sequence, changes.sequence);
    for (ReusableToken& token : hosts->tokens)
      token.sequence = std::min(token.sequence, state.sequence);
    changes.hosts = std::move(hosts);
  }
  for (Job& job : state.jobs) changes.jobs.push_back(AfterRestore(std::move(job)));
  // A restore needs only access to the state's folder, so the controller never learns who made it.
  changes.audit.push_back({.time = now,
                           .actor = "weft restore",
                           .uid = Uid(geteuid()),
                           .action = "Restore Backup",
                           .where = "database",
                           .info = "later records are in weft.db.replaced"});
  return journal->Commit(changes);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> StateFolder::Open() const {
  for (const std::string& copy : MatchPaths(absl::StrCat(DatabasePath(), kCopySuffix, "*")))
    unlink(copy.c_str());
  const std::optional<int64_t> last = ReadNumberFile(PathOf("epoch"));
  if (last && !Exists(DatabasePath())) return Damaged(Refused(DatabasePath(), " is missing"));
  auto journal = OpenJournal(DatabasePath(), /*may_create=*/!last);
  if (!journal.ok())
    return absl::IsOutOfRange(journal.status()) ? journal.status() : Damaged(journal.status());
  const absl::StatusOr<ChangeSet> progress = (*journal)->ReadProgress();
  if (!progress.ok()) return Damaged(progress.status());
  if (std::cmp_less(progress->epoch, last.value_or(0)))
    return Damaged(Refused(DatabasePath(), " ends in epoch ", progress->epoch, ", and epoch ",
                           *last,
                           " has begun since; it is an old copy, or has lost its -wal file"));
  return journal;
}

absl::Status StateFolder::NoteEpoch(uint64_t epoch) const {
  return SaveFile(PathOf("epoch"), absl::StrCat(epoch, "\n"), 0600);
}

absl::Status StateFolder::BeginEpoch(Journal& journal, uint64_t least) const {
  WEFT_ASSIGN_OR_RETURN(ChangeSet progress, journal.ReadProgress());
  progress.epoch = std::max(progress.epoch + 1, least);
  ++progress.sequence;
  WEFT_RETURN_IF_ERROR(journal.Commit(progress));
  return NoteEpoch(progress.epoch);
}

absl::Status StateFolder::Replace(const std::string& database) const {
  WEFT_RETURN_IF_ERROR(NoteEpoch(0));
  const std::string kept = DatabasePath() + ".replaced";
  for (const char* suffix : {"", "-wal", "-shm"}) unlink((kept + suffix).c_str());
  if (link(DatabasePath().c_str(), kept.c_str()) != 0 && errno != ENOENT) return SystemError(kept);
  if (rename((DatabasePath() + "-wal").c_str(), (kept + "-wal").c_str()) != 0 && errno != ENOENT)
    return SystemError(kept);
  unlink((DatabasePath() + "-shm").c_str());
  return MoveDurably(database, DatabasePath());
}

absl::Status StateFolder::TakeRestore(Time now) const {
  if (!Exists(RestorePath())) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(PrepareBackup(RestorePath(), DatabasePath(), now));
  return Replace(RestorePath());
}

absl::Status CheckDatabase(const std::string& path) {
  {
    WEFT_ASSIGN_OR_RETURN(const auto database, Database::Open(path, Database::Access::kWrite));
    WEFT_RETURN_IF_ERROR(database->Query("PRAGMA integrity_check(1)", {}, [](const Row& row) {
      return row.Blob(0) == "ok" ? absl::OkStatus() : absl::DataLossError(row.Blob(0));
    }));
  }
  WEFT_ASSIGN_OR_RETURN(const auto journal, OpenJournal(path, /*may_create=*/false));
  return journal->Load().status();
}

}  // namespace weft
