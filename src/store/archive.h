// Reads the state file for queries, from any number of threads, without disturbing the writer.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/audit.h"
#include "model/events.h"
#include "model/import.h"
#include "query/queries.h"
#include "store/database.h"

namespace weft {

// A copy that is being made has the database's name with this suffix.
inline constexpr Text kCopySuffix = ".copy-";

class Archive {
 public:
  explicit Archive(std::string path) : path_(std::move(path)) {}

  absl::Status ReadEnded(const HistoryQuery& query, JobVisitor visit);
  // The job's steps that had ended by the batch `sequence`.
  absl::StatusOr<std::vector<Step>> ReadSteps(const Job& job, uint64_t sequence);
  absl::StatusOr<std::vector<Outage>> ReadOutages(Time ended_since);
  // The next records within the query's window. Its lists are not applied.
  absl::StatusOr<AuditPage> ReadAudit(const AuditQuery& query);
  // Empty if there has been no import.
  absl::StatusOr<ImportRecord> ReadLastImport();
  absl::Status ReadPurgedUsage(const UsageQuery& period, UsageSpanVisitor visit);
  absl::StatusOr<Payload> ReadPayload(JobId submission);
  // Works for longer than ReadPayload, if environments are purged sooner than scripts.
  absl::StatusOr<std::string> ReadScript(JobId submission);
  // Whether this attempt has been imported before, and purged since.
  absl::StatusOr<bool> IsPurgedImport(const Job& job);
  // The size of the database, without the free space that purges have left in it.
  absl::StatusOr<uint64_t> ReadUsedBytes();
  // ReadEvents returns the next few events after a cursor, up to the batch `sequence`.
  // ReadLastCursor returns the cursor of the last event up to that batch.
  absl::StatusOr<std::vector<JobEvent>> ReadEvents(uint64_t after, uint64_t sequence);
  absl::StatusOr<uint64_t> ReadLastCursor(uint64_t sequence);
  // Makes a copy of the whole file as it stands, beside it, and hands that over piece by piece
  // until `write` returns false.
  absl::Status Copy(absl::FunctionRef<bool(std::string)> write);

 private:
  absl::Status WithConnection(absl::FunctionRef<absl::Status(Database&)> work);

  std::string path_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Database>> idle_;
};

}  // namespace weft
