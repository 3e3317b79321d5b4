#include "store/schema.h"

#include <array>

namespace weft {
namespace {

constexpr int64_t kApplicationId = 0x57656674;  // "Weft"

// Step N takes the format from version N to N + 1. A step that has been released never changes.
constexpr auto kMigrations = std::to_array<Text>({
    R"sql(
CREATE TABLE progress (
  epoch INTEGER NOT NULL,
  sequence INTEGER NOT NULL,
  next_job_id INTEGER NOT NULL
) STRICT;
INSERT INTO progress VALUES (0, 0, 0);

-- One row for each attempt of each job.
CREATE TABLE runs (
  key INTEGER PRIMARY KEY,  -- The job's id times 2^31, plus the attempt.
  array_id INTEGER,
  task INTEGER,             -- Only if the record holds one task.
  uid INTEGER NOT NULL,
  end_time INTEGER,
  ended INTEGER,            -- The sequence number of the batch that ended it.
  superseded INTEGER,       -- And of the batch that queued the next attempt.
  job BLOB NOT NULL         -- weft.v1.Job
) STRICT;
CREATE INDEX runs_live ON runs (key) WHERE ended IS NULL;
CREATE INDEX runs_by_end ON runs (end_time) WHERE ended IS NOT NULL;
CREATE INDEX runs_by_array ON runs (array_id) WHERE array_id IS NOT NULL AND ended IS NOT NULL;

CREATE TABLE steps (
  run INTEGER NOT NULL,    -- A key of runs.
  id INTEGER NOT NULL,
  ended INTEGER NOT NULL,  -- A step that still runs is part of its job.
  step BLOB NOT NULL,      -- weft.v1.Step
  PRIMARY KEY (run, id)
) STRICT;

CREATE TABLE submissions (
  id INTEGER PRIMARY KEY,
  uid INTEGER NOT NULL,
  idempotency_key BLOB,
  script BLOB NOT NULL,      -- The hash of a row of contents.
  environment BLOB NOT NULL  -- Likewise, of a weft.v1.Environment.
) STRICT;
CREATE UNIQUE INDEX submissions_by_key ON submissions (idempotency_key, uid);

CREATE TABLE contents (hash BLOB PRIMARY KEY, bytes BLOB NOT NULL) STRICT;  -- SHA-256
CREATE TABLE nodes (name BLOB PRIMARY KEY, status BLOB NOT NULL) STRICT;    -- weft.v1.NodeStatus
CREATE TABLE partition_edits (edit BLOB NOT NULL) STRICT;                   -- weft.v1.PartitionEdit
CREATE TABLE reservations (reservation BLOB NOT NULL) STRICT;               -- weft.v1.Reservation

-- One each of weft.v1.Accounts, UsageBook, ConfigText and Hosts, under its message's name.
CREATE TABLE documents (name BLOB PRIMARY KEY, document BLOB NOT NULL) STRICT;

CREATE TABLE outages (end_time INTEGER NOT NULL, outage BLOB NOT NULL) STRICT;  -- weft.v1.Outage
CREATE INDEX outages_by_end ON outages (end_time);
)sql",
    R"sql(
      ALTER TABLE runs ADD COLUMN submit_time INTEGER NOT NULL DEFAULT 0;  -- Zero: not known.
      CREATE INDEX runs_by_user ON runs (uid, end_time, key, submit_time) WHERE ended IS NOT NULL;

CREATE TABLE events (
  last INTEGER PRIMARY KEY,   -- The cursor of the last of them.
  sequence INTEGER NOT NULL,  -- Of their batch.
  events BLOB NOT NULL        -- weft.v1.JobEvents
) STRICT;
    )sql",
    // From here on, runs.job is a weft.stored.Job and nodes.status a weft.stored.NodeRecord. Those
    // messages read the earlier rows as they are.
    R"sql(
-- What has changed on single nodes of a live attempt since its row in runs was written.
CREATE TABLE attempt_nodes (
  attempt INTEGER NOT NULL,  -- A key of runs.
  slot INTEGER NOT NULL,
  change BLOB NOT NULL,      -- weft.stored.AttemptNodeChange
  PRIMARY KEY (attempt, slot)
) STRICT, WITHOUT ROWID;
)sql",
    R"sql(
CREATE TABLE audit (time INTEGER NOT NULL, record BLOB NOT NULL) STRICT;  -- weft.v1.AuditRecord
CREATE INDEX audit_by_time ON audit (time);
)sql",
    // From here on, the script or environment of a submission is empty once it has been purged.
    R"sql(
-- Which submissions have each row of contents. It is filled by purges, so that a submission does
-- not pay for it.
CREATE TABLE content_uses (
  hash BLOB NOT NULL,
  submission INTEGER NOT NULL,
  is_script INTEGER NOT NULL,
  PRIMARY KEY (hash, submission, is_script)
) STRICT, WITHOUT ROWID;
CREATE TABLE content_uses_progress (last_submission INTEGER NOT NULL) STRICT;  -- That it covers.
INSERT INTO content_uses_progress VALUES (0);

-- What the jobs and outages of one purge have left for reports.
CREATE TABLE purged_usage (
  start_time INTEGER NOT NULL,
  end_time INTEGER NOT NULL,
  spans BLOB NOT NULL  -- weft.stored.UsageSpans
) STRICT;
CREATE INDEX purged_usage_by_end ON purged_usage (end_time, start_time);

-- The imported attempts that have been purged, so that a later import does not count them again.
CREATE TABLE purged_imports (
  job INTEGER NOT NULL,
  submit_time INTEGER NOT NULL,
  PRIMARY KEY (job, submit_time)
) STRICT, WITHOUT ROWID;
)sql",
});
constexpr auto kCurrent = static_cast<int64_t>(kMigrations.size());

absl::StatusOr<int64_t> ReadNumber(Database& database, const char* sql) {
  int64_t number = 0;
  WEFT_RETURN_IF_ERROR(database.Query(sql, {}, [&number](const Row& row) {
    number = row.Integer(0);
    return absl::OkStatus();
  }));
  return number;
}

// Fails unless the file is empty, or has a format that this release can read.
absl::StatusOr<int64_t> ReadFormat(Database& database, bool may_create) {
  WEFT_ASSIGN_OR_RETURN(const int64_t application, ReadNumber(database, "PRAGMA application_id"));
  WEFT_ASSIGN_OR_RETURN(const int64_t tables,
                        ReadNumber(database, "SELECT count(*) FROM sqlite_schema"));
  WEFT_ASSIGN_OR_RETURN(const int64_t version, ReadNumber(database, "PRAGMA user_version"));
  if ((tables > 0 && application != kApplicationId) || version < 0)
    return Refused("the file is not a Weft state file");
  if (version == 0 && !may_create) return Refused("the file is empty");
  if (version > kCurrent) {
    return absl::OutOfRangeError(absl::StrCat("the state has format ", version,
                                              ", from a later release; this one reads up to ",
                                              kCurrent));
  }
  return version;
}

absl::Status MigrateFrom(Database& database, int64_t version) {
  if (version == kCurrent) return absl::OkStatus();
  return database.Transaction([&] {
    for (int64_t step = version; step < kCurrent; ++step) {
      WEFT_RETURN_IF_ERROR(
          database.RunScript(std::string(kMigrations.at(static_cast<size_t>(step)))));
    }
    return database.RunScript(absl::StrCat("PRAGMA application_id = ", kApplicationId,
                                           "; PRAGMA user_version = ", kCurrent));
  });
}

}  // namespace

absl::Status Migrate(Database& database, bool may_create) {
  WEFT_ASSIGN_OR_RETURN(const int64_t version, ReadFormat(database, may_create));
  WEFT_RETURN_IF_ERROR(database.RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"));
  return MigrateFrom(database, version);
}

absl::Status MigrateTables(Database& database) {
  WEFT_ASSIGN_OR_RETURN(const int64_t version, ReadFormat(database, /*may_create=*/true));
  return MigrateFrom(database, version);
}

}  // namespace weft
