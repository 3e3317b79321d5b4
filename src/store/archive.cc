#include "store/archive.h"

#include <fcntl.h>
#include <unistd.h>

#include "codec/accounts.h"
#include "codec/import.h"
#include "codec/job.h"
#include "codec/stored.h"
#include "os/file.h"
#include "os/process.h"
#include "store/attempts.h"
#include "store/schema.h"

namespace weft {

absl::Status Archive::WithConnection(absl::FunctionRef<absl::Status(Database&)> work) {
  constexpr size_t kMostIdle = 8;
  std::unique_ptr<Database> database;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    database = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!database) {
    WEFT_ASSIGN_OR_RETURN(database, Database::Open(path_, Database::Access::kRead));
  }
  absl::Status status = work(*database);
  if (const std::scoped_lock lock(mutex_); idle_.size() < kMostIdle)
    idle_.push_back(std::move(database));
  return status;
}

absl::Status Archive::ReadEnded(const HistoryQuery& query, JobVisitor visit) {
  return WithConnection(
      [&](Database& database) { return weft::ReadEnded(database, query, visit); });
}

absl::StatusOr<std::vector<Step>> Archive::ReadSteps(const Job& job, uint64_t sequence) {
  std::vector<Step> steps;
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query("SELECT step FROM steps WHERE run = ? AND ended <= ? ORDER BY id",
                          {AttemptKey(job.id, job.restarts), static_cast<int64_t>(sequence)},
                          [&steps](const Row& row) {
                            WEFT_ASSIGN_OR_RETURN(const v1::Step step, row.Parse<v1::Step>(0));
                            steps.push_back(Decode<Step>(step));
                            return absl::OkStatus();
                          });
  }));
  return steps;
}

absl::StatusOr<std::vector<Outage>> Archive::ReadOutages(Time ended_since) {
  std::vector<Outage> outages;
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query("SELECT outage FROM outages WHERE end_time >= ?",
                          {UnixSeconds(ended_since)}, [&outages](const Row& row) {
                            WEFT_ASSIGN_OR_RETURN(const v1::Outage outage,
                                                  row.Parse<v1::Outage>(0));
                            outages.push_back(Decode<Outage>(outage));
                            return absl::OkStatus();
                          });
  }));
  return outages;
}

absl::StatusOr<AuditPage> Archive::ReadAudit(const AuditQuery& query) {
  constexpr int64_t kPageRecords = 500;
  AuditPage page;
  AuditQuery next = query;
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query(
        "SELECT rowid, record FROM audit WHERE (time, rowid) > (?, ?) AND time <= ? "
        "ORDER BY time, rowid LIMIT ?",
        {UnixSeconds(query.since), query.after,
         UnixSeconds(query.until == kNoTime ? kNever : query.until), kPageRecords},
        [&](const Row& row) {
          WEFT_ASSIGN_OR_RETURN(const v1::AuditRecord record, row.Parse<v1::AuditRecord>(1));
          next.since = page.records.emplace_back(Decode<AuditRecord>(record)).time;
          next.after = row.Integer(0);
          return absl::OkStatus();
        });
  }));
  if (std::ssize(page.records) == kPageRecords) page.next = std::move(next);
  return page;
}

absl::StatusOr<ImportRecord> Archive::ReadLastImport() {
  ImportRecord record;
  WEFT_RETURN_IF_ERROR(WithConnection([&record](Database& database) {
    return database.Query("SELECT document FROM documents WHERE name = ?",
                          {v1::ImportRecord().GetTypeName()}, [&record](const Row& row) {
                            WEFT_ASSIGN_OR_RETURN(const v1::ImportRecord stored,
                                                  row.Parse<v1::ImportRecord>(0));
                            record = Decode<ImportRecord>(stored);
                            return absl::OkStatus();
                          });
  }));
  return record;
}

absl::Status Archive::ReadPurgedUsage(const UsageQuery& period, UsageSpanVisitor visit) {
  return WithConnection([&](Database& database) {
    return database.Query(
        "SELECT spans FROM purged_usage WHERE end_time >= ? AND start_time <= ?",
        {UnixSeconds(period.since), UnixSeconds(period.until)}, [visit](const Row& row) {
          WEFT_ASSIGN_OR_RETURN(const auto spans, row.Parse<stored::UsageSpans>(0));
          for (const stored::UsageSpan& span : spans.all()) visit(Decode<UsageSpan>(span));
          return absl::OkStatus();
        });
  });
}

absl::StatusOr<std::string> Archive::ReadScript(JobId submission) {
  absl::StatusOr<std::string> script =
      absl::NotFoundError(absl::StrCat("the script of job ", submission.value(), " is not stored"));
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query(
        "SELECT script = x'', bytes FROM submissions LEFT JOIN contents ON hash = script "
        "WHERE id = ?",
        {submission.value()}, [&](const Row& row) {
          if (row.Integer(0) == 0) {
            script = std::string(row.Blob(1));
          } else {
            script = absl::NotFoundError(absl::StrCat("the script of job ", submission.value(),
                                                      " has been purged (PurgeJobScriptAfter)"));
          }
          return absl::OkStatus();
        });
  }));
  return script;
}

absl::StatusOr<bool> Archive::IsPurgedImport(const Job& job) {
  bool found = false;
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query("SELECT 1 FROM purged_imports WHERE job = ? AND submit_time = ?",
                          {job.id.value(), UnixSeconds(job.submit_time)}, [&found](const Row&) {
                            found = true;
                            return absl::OkStatus();
                          });
  }));
  return found;
}

absl::StatusOr<uint64_t> Archive::ReadUsedBytes() {
  uint64_t bytes = 0;
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query(
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
        {}, [&bytes](const Row& row) {
          bytes = static_cast<uint64_t>(row.Integer(0));
          return absl::OkStatus();
        });
  }));
  return bytes;
}

absl::StatusOr<Payload> Archive::ReadPayload(JobId submission) {
  absl::StatusOr<Payload> payload =
      absl::DataLossError(absl::StrCat("the script of job ", submission.value(), " is not stored"));
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query(
        "SELECT a.bytes, b.bytes FROM submissions, contents a, contents b WHERE id = ? AND a.hash "
        "= script AND b.hash = environment",
        {submission.value()}, [&payload](const Row& row) {
          WEFT_ASSIGN_OR_RETURN(const v1::Environment environment, row.Parse<v1::Environment>(1));
          payload = Payload{std::string(row.Blob(0)), Decode<Environment>(environment)};
          return absl::OkStatus();
        });
  }));
  return payload;
}

absl::StatusOr<std::vector<JobEvent>> Archive::ReadEvents(uint64_t after, uint64_t sequence) {
  std::vector<JobEvent> events;
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query(
        "SELECT last, events FROM events WHERE last > ? AND sequence <= ? ORDER BY last LIMIT 16",
        {static_cast<int64_t>(after), static_cast<int64_t>(sequence)}, [&](const Row& row) {
          WEFT_ASSIGN_OR_RETURN(const v1::JobEvents stored, row.Parse<v1::JobEvents>(1));
          auto cursor = static_cast<uint64_t>(row.Integer(0) - stored.events_size());
          for (const v1::JobEvent& event : stored.events()) {
            if (++cursor > after) events.emplace_back(Decode<JobEvent>(event)).cursor = cursor;
          }
          return absl::OkStatus();
        });
  }));
  return events;
}

absl::StatusOr<uint64_t> Archive::ReadLastCursor(uint64_t sequence) {
  uint64_t cursor = 0;
  WEFT_RETURN_IF_ERROR(WithConnection([&](Database& database) {
    return database.Query("SELECT last FROM events WHERE sequence <= ? ORDER BY last DESC LIMIT 1",
                          {static_cast<int64_t>(sequence)}, [&cursor](const Row& row) {
                            cursor = static_cast<uint64_t>(row.Integer(0));
                            return absl::OkStatus();
                          });
  }));
  return cursor;
}

absl::Status Archive::Copy(absl::FunctionRef<bool(std::string)> write) {
  constexpr size_t kPieceBytes = size_t{1} << 20U;
  const std::string copy = absl::StrCat(path_, kCopySuffix, RandomHex(4));
  const absl::Status made = WithConnection(
      [&copy](Database& database) { return database.Run("VACUUM INTO CAST(? AS TEXT)", {copy}); });
  const absl::StatusOr<Fd> file = Open(copy, O_RDONLY);
  unlink(copy.c_str());
  WEFT_RETURN_IF_ERROR(made);
  WEFT_RETURN_IF_ERROR(file.status());
  while (true) {
    std::string piece(kPieceBytes, '\0');
    const ssize_t count = read(file->get(), piece.data(), piece.size());
    if (count <= 0) return count == 0 ? absl::OkStatus() : SystemError(copy);
    piece.resize(static_cast<size_t>(count));
    if (!write(std::move(piece))) return absl::CancelledError();
  }
}

}  // namespace weft
