#include "store/archive_file.h"

#include <sys/stat.h>

#include "base/calendar.h"
#include "os/file.h"
#include "store/schema.h"

namespace weft {
namespace {

// The files that one slice goes to. Each has a transaction open until Commit.
class ArchiveFiles {
 public:
  ArchiveFiles(Database& state, std::string prefix) : state_(state), prefix_(std::move(prefix)) {}

  // A job's record goes with each of its parts, since they cannot be read without it.
  absl::Status CopyJobParts(const PurgeSlice& slice) {
    for (const auto& [key, end_time] : slice.attempts) {
      WEFT_ASSIGN_OR_RETURN(Database * file, FileOf(end_time));
      WEFT_ASSIGN_OR_RETURN(const JobId submission, CopyAttempt(key, *file));
      if (!slice.purge.scripts.empty()) WEFT_RETURN_IF_ERROR(CopyScript(submission, *file));
    }
    for (const PurgedAttempt& steps : slice.purge.steps) {
      const int64_t key = AttemptKey(steps.job, steps.attempt);
      WEFT_ASSIGN_OR_RETURN(Database * file, FileOf(slice.attempts.at(key)));
      WEFT_RETURN_IF_ERROR(
          state_.Query("SELECT id, ended, step FROM steps WHERE run = ? AND id <= ?",
                       {key, steps.last_step}, [&](const Row& row) {
                         return file->Run("REPLACE INTO steps VALUES (?, ?, ?, ?)",
                                          {key, row.Integer(0), row.Integer(1), row.Blob(2)});
                       }));
    }
    return absl::OkStatus();
  }

  // For a table of times and records. A slice has all the records of each of its seconds, so
  // `clear` removes just what an earlier copy of the slice has left.
  absl::Status CopyByTime(const char* select, const char* clear, const char* insert, Time until) {
    if (until == kNoTime) return absl::OkStatus();
    int64_t cleared = -1;
    return state_.Query(select, {UnixSeconds(until)}, [&](const Row& row) {
      const int64_t time = row.Integer(0);
      WEFT_ASSIGN_OR_RETURN(Database * file, FileOf(FromUnixSeconds(time)));
      if (std::exchange(cleared, time) != time) WEFT_RETURN_IF_ERROR(file->Run(clear, {time}));
      return file->Run(insert, {time, row.Blob(1)});
    });
  }

  absl::Status Commit() {
    for (const auto& [path, file] : files_) WEFT_RETURN_IF_ERROR(file->Run("COMMIT"));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Database*> FileOf(Time time) {
    const std::string path = prefix_ + FormatTime(time, absl::UTCTimeZone(), "-%Y-%m.db");
    if (const auto open = files_.find(path); open != files_.end()) return open->second.get();
    WEFT_ASSIGN_OR_RETURN(auto file, Database::Open(path, Database::Access::kWrite));
    // Without a write-ahead log the archive is one file, and may be on a network file system.
    WEFT_RETURN_IF_ERROR(file->RunScript("PRAGMA synchronous = EXTRA"));
    WEFT_RETURN_IF_ERROR(WithContext(path, MigrateTables(*file)));
    WEFT_RETURN_IF_ERROR(file->Run("BEGIN IMMEDIATE"));
    return (files_[path] = std::move(file)).get();
  }

  // Returns the attempt's submission.
  absl::StatusOr<JobId> CopyAttempt(int64_t key, Database& file) {
    JobId submission = JobOfKey(key);
    WEFT_RETURN_IF_ERROR(state_.Query(
        "SELECT array_id, task, uid, end_time, ended, superseded, job, submit_time FROM runs "
        "WHERE key = ?",
        {key}, [&](const Row& row) {
          if (row.Integer(0) != 0) submission = JobId(static_cast<uint32_t>(row.Integer(0)));
          return file.Run(
              "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
              {key, row.IntegerOrNull(0), row.IntegerOrNull(1), row.Integer(2), row.Integer(3),
               row.Integer(4), row.IntegerOrNull(5), row.Blob(6), row.Integer(7)});
        }));
    return submission;
  }

  absl::Status CopyScript(JobId submission, Database& file) {
    return state_.Query(
        "SELECT uid, hash, bytes FROM submissions, contents WHERE id = ? AND hash = script",
        {submission.value()}, [&](const Row& row) {
          WEFT_RETURN_IF_ERROR(
              file.Run("INSERT OR IGNORE INTO contents VALUES (?, ?)", {row.Blob(1), row.Blob(2)}));
          return file.Run("REPLACE INTO submissions VALUES (?, ?, NULL, ?, x'')",
                          {submission.value(), row.Integer(0), row.Blob(1)});
        });
  }

  Database& state_;
  std::string prefix_;
  std::map<std::string, std::unique_ptr<Database>> files_;
};

}  // namespace

absl::Status ArchiveSlice(Database& state, const PurgeSlice& slice, const std::string& folder,
                          Text cluster) {
  WEFT_RETURN_IF_ERROR(MakeDirectory(folder, S_IRWXU));
  ArchiveFiles files(state, absl::StrCat(folder, "/", cluster));
  WEFT_RETURN_IF_ERROR(files.CopyJobParts(slice));
  WEFT_RETURN_IF_ERROR(files.CopyByTime(
      "SELECT end_time, outage FROM outages WHERE end_time <= ? ORDER BY end_time",
      "DELETE FROM outages WHERE end_time = ?",
      "INSERT INTO outages (end_time, outage) VALUES (?, ?)", slice.purge.outages_until));
  WEFT_RETURN_IF_ERROR(
      files.CopyByTime("SELECT time, record FROM audit WHERE time <= ? ORDER BY time",
                       "DELETE FROM audit WHERE time = ?",
                       "INSERT INTO audit (time, record) VALUES (?, ?)", slice.purge.audit_until));
  return files.Commit();
}

}  // namespace weft
