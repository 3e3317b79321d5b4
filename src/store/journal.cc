#include "store/journal.h"

#include <openssl/sha.h>

#include "codec/accounts.h"
#include "codec/cluster.h"
#include "codec/stored.h"
#include "os/process.h"
#include "store/attempts.h"
#include "store/database.h"
#include "store/job_decoder.h"
#include "store/purge.h"
#include "store/schema.h"

namespace weft {
namespace {

template <typename Model>
absl::Status ReadAll(Database& database, const char* sql, std::vector<Model>& values) {
  return database.Query(sql, {}, [&values](const Row& row) {
    WEFT_ASSIGN_OR_RETURN(const auto message, row.Parse<typename Wire<Model>::Message>(0));
    values.push_back(Decode<Model>(message));
    return absl::OkStatus();
  });
}

template <typename Model>
absl::Status ReadDocument(Database& database, std::shared_ptr<const Model>& value) {
  using Message = typename Wire<Model>::Message;
  return database.Query("SELECT document FROM documents WHERE name = ?", {Message().GetTypeName()},
                        [&value](const Row& row) {
                          WEFT_ASSIGN_OR_RETURN(const auto message, row.Parse<Message>(0));
                          codec::Get(message, value);
                          return absl::OkStatus();
                        });
}

template <typename Model>
absl::Status WriteDocument(Database& database, const std::shared_ptr<const Model>& value) {
  if (!value) return absl::OkStatus();
  const auto message = Encode(*value);
  return database.Run("REPLACE INTO documents VALUES (?, ?)",
                      {message.GetTypeName(), message.SerializeAsString()});
}

template <typename Model>
absl::Status ReplaceAll(Database& database, const char* clear, const char* insert,
                        const std::vector<Model>& values) {
  WEFT_RETURN_IF_ERROR(database.Run(clear));
  for (const Model& value : values)
    WEFT_RETURN_IF_ERROR(database.Run(insert, {Encode(value).SerializeAsString()}));
  return absl::OkStatus();
}

SqlValue NullUnless(bool present, SqlValue value) {
  return present ? value : SqlValue(std::nullopt);
}

class SqliteJournal final : public Journal {
 public:
  explicit SqliteJournal(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  absl::StatusOr<ChangeSet> Load() override {
    WEFT_ASSIGN_OR_RETURN(ChangeSet state, ReadProgress());
    WEFT_RETURN_IF_ERROR(
        database_->Query("SELECT count(*) FROM runs INDEXED BY runs_live WHERE ended IS NULL", {},
                         [&state](const Row& row) {
                           state.jobs.reserve(static_cast<size_t>(row.Integer(0)));
                           return absl::OkStatus();
                         }));
    JobDecoder decoder;
    WEFT_RETURN_IF_ERROR(
        database_->Query("SELECT job FROM runs INDEXED BY runs_live WHERE ended IS NULL", {},
                         [&](const Row& row) { return decoder.Decode(row.Blob(0), state.jobs); }));
    WEFT_RETURN_IF_ERROR(
        ReadAll(*database_, "SELECT change FROM attempt_nodes", state.attempt_nodes));
    WEFT_RETURN_IF_ERROR(MergeAttemptNodes(state));
    WEFT_RETURN_IF_ERROR(ReadAll(*database_, "SELECT status FROM nodes", state.nodes));
    WEFT_RETURN_IF_ERROR(ReadAll(*database_, "SELECT edit FROM partition_edits ORDER BY rowid",
                                 state.partition_edits));
    WEFT_RETURN_IF_ERROR(ReadAll(*database_, "SELECT reservation FROM reservations ORDER BY rowid",
                                 state.reservations));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.accounts));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.usage));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.config));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.hosts));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.untold));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.node_edits));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.triggers));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.crontabs));
    WEFT_RETURN_IF_ERROR(ReadDocument(*database_, state.token_key));
    return state;
  }

  absl::Status Commit(const ChangeSet& changes) override {
    WEFT_RETURN_IF_ERROR(database_->Transaction([&] {
      WEFT_RETURN_IF_ERROR(WriteChanges(changes));
      for (const Purge& purge : changes.purges) WEFT_RETURN_IF_ERROR(ApplyPurge(*database_, purge));
      return absl::OkStatus();
    }));
    // The log still has purged bytes as they were written. If a reader is in the way of emptying
    // it, a later commit tries again.
    if (!changes.purges.empty() || (empty_log_at_ && *empty_log_at_ <= SinceBoot()))
      empty_log_at_ =
          database_->EmptyLog() ? std::nullopt : std::optional(SinceBoot() + Duration(1));
    return absl::OkStatus();
  }

  absl::StatusOr<bool> IsPayloadPurged(JobId submission) override {
    bool is_purged = true;  // A job that has come back from an archive has no row at all.
    WEFT_RETURN_IF_ERROR(
        database_->Query("SELECT script = x'' OR environment = x'' FROM submissions WHERE id = ?",
                         {submission.value()}, [&is_purged](const Row& row) {
                           is_purged = row.Integer(0) != 0;
                           return absl::OkStatus();
                         }));
    return is_purged;
  }

  absl::Status VisitEnded(Time since, absl::FunctionRef<void(const Job&)> visit) override {
    return ReadEnded(*database_,
                     {.sequence = INT64_MAX, .ended_since = since, .earlier_runs = true},
                     [visit](const Job& job) {
                       visit(job);
                       return true;
                     });
  }

  absl::StatusOr<std::vector<Job>> Ended(const JobRef& ref) override {
    std::vector<Job> jobs;
    WEFT_RETURN_IF_ERROR(ReadEnded(*database_, {.sequence = INT64_MAX, .job = ref}, [&](Job job) {
      if (PartNamed(ref, job)) jobs.push_back(std::move(job));
      return true;
    }));
    return jobs;
  }

  absl::StatusOr<JobId> FindSubmission(Uid uid, const std::string& idempotency_key) override {
    JobId id;
    WEFT_RETURN_IF_ERROR(
        database_->Query("SELECT id FROM submissions WHERE idempotency_key = ? AND uid = ?",
                         {idempotency_key, uid.value()}, [&id](const Row& row) {
                           id = JobId(static_cast<uint32_t>(row.Integer(0)));
                           return absl::OkStatus();
                         }));
    return id;
  }

  absl::StatusOr<ChangeSet> ReadProgress() override {
    ChangeSet progress;
    WEFT_RETURN_IF_ERROR(database_->Query(
        "SELECT epoch, sequence, next_job_id FROM progress", {}, [&progress](const Row& row) {
          progress.epoch = static_cast<uint64_t>(row.Integer(0));
          progress.sequence = static_cast<uint64_t>(row.Integer(1));
          progress.next_job_id = static_cast<uint32_t>(row.Integer(2));
          return absl::OkStatus();
        }));
    return progress;
  }

 private:
  absl::Status WriteChanges(const ChangeSet& changes) {
    WEFT_RETURN_IF_ERROR(Advance(changes));
    WEFT_RETURN_IF_ERROR(Write(changes.submissions));
    for (const Job& job : changes.jobs)
      WEFT_RETURN_IF_ERROR(Write(job, static_cast<int64_t>(changes.sequence)));
    for (const JobId id : changes.removed)
      WEFT_RETURN_IF_ERROR(Remove(id, static_cast<int64_t>(changes.sequence)));
    for (const AttemptNodeChange& change : changes.attempt_nodes) {
      WEFT_RETURN_IF_ERROR(database_->Run("REPLACE INTO attempt_nodes VALUES (?, ?, ?)",
                                          {AttemptKey(change.job, change.attempt), change.slot,
                                           Encode(change).SerializeAsString()}));
    }
    for (const NodeRecord& node : changes.nodes) {
      WEFT_RETURN_IF_ERROR(database_->Run("REPLACE INTO nodes VALUES (?, ?)",
                                          {node.name, Encode(node).SerializeAsString()}));
    }
    for (const auto& [id, step] : changes.steps) {
      WEFT_RETURN_IF_ERROR(database_->Run(
          "INSERT INTO steps VALUES (?, ?, ?, ?)",
          {AttemptKey(id.job, id.attempt), step.id, static_cast<int64_t>(changes.sequence),
           Encode(step).SerializeAsString()}));
    }
    WEFT_RETURN_IF_ERROR(WriteEvents(changes));
    WEFT_RETURN_IF_ERROR(Write(changes.audit));
    WEFT_RETURN_IF_ERROR(WritePastJobs(changes));
    return WritePolicy(changes);
  }

  absl::Status Advance(const ChangeSet& changes) {
    WEFT_ASSIGN_OR_RETURN(const ChangeSet stored, ReadProgress());
    if (changes.epoch < stored.epoch || changes.sequence != stored.sequence + 1) {
      return absl::AbortedError(absl::StrCat("batch ", changes.sequence, " of epoch ",
                                             changes.epoch, " does not follow batch ",
                                             stored.sequence, " of epoch ", stored.epoch));
    }
    return database_->Run("UPDATE progress SET epoch = ?, sequence = ?, next_job_id = ?",
                          {static_cast<int64_t>(changes.epoch),
                           static_cast<int64_t>(changes.sequence), changes.next_job_id});
  }

  // Stores a script or environment once, and returns its hash.
  absl::StatusOr<std::string> WriteContent(const std::string& bytes) {
    std::string hash(SHA256_DIGEST_LENGTH, '\0');
    SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
           reinterpret_cast<unsigned char*>(hash.data()));
    WEFT_RETURN_IF_ERROR(
        database_->Run("INSERT OR IGNORE INTO contents VALUES (?, ?)", {hash, bytes}));
    return hash;
  }

  absl::Status Write(const std::vector<StoredSubmission>& submissions) {
    const Payload* written = nullptr;
    std::string script;
    std::string environment;
    for (const auto& [id, uid, key, payload] : submissions) {
      if (std::exchange(written, payload.get()) != payload.get()) {
        WEFT_ASSIGN_OR_RETURN(script, WriteContent(payload->script));
        WEFT_ASSIGN_OR_RETURN(
            environment,
            WriteContent(PaddedEnvironment(Encode(payload->environment).SerializeAsString())));
      }
      WEFT_RETURN_IF_ERROR(database_->Run(
          "INSERT INTO submissions VALUES (?, ?, ?, ?, ?)",
          {id.value(), uid.value(), NullUnless(!key.empty(), key), script, environment}));
    }
    return absl::OkStatus();
  }

  absl::Status Supersede(JobId id, int64_t below, int64_t sequence) {
    return database_->Run(
        "UPDATE runs SET superseded = ? WHERE key >= ? AND key < ? AND superseded IS NULL",
        {sequence, AttemptKey(id, 0), below});
  }

  absl::Status Write(const Job& job, int64_t sequence) {
    const int64_t key = AttemptKey(job.id, job.restarts);
    const bool ended = HasEnded(job.state);
    if (job.restarts > 0) WEFT_RETURN_IF_ERROR(Supersede(job.id, key, sequence));
    if (StoresNodesApart(job))
      WEFT_RETURN_IF_ERROR(database_->Run("DELETE FROM attempt_nodes WHERE attempt = ?", {key}));
    message_.Reset();
    stored::Job& message = *message_;
    codec::Put(job, message);
    const bool one_task = job.array_tasks.size() == 1;
    return database_->Run(
        "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?)",
        {key, NullUnless(job.IsArray(), job.array_id.value()),
         NullUnless(one_task, one_task ? job.array_tasks.front() : 0), job.spec->owner.uid.value(),
         NullUnless(ended, UnixSeconds(job.end_time)), NullUnless(ended, sequence),
         message.SerializeAsString(), UnixSeconds(job.submit_time)});
  }

  // The record may have been cancelled and requeued before, and those attempts are history.
  absl::Status Remove(JobId id, int64_t sequence) {
    WEFT_RETURN_IF_ERROR(
        database_->Run("DELETE FROM runs WHERE key BETWEEN ? AND ? AND ended IS NULL",
                       {AttemptKey(id, 0), LastAttemptKey(id)}));
    return Supersede(id, LastAttemptKey(id), sequence);
  }

  absl::Status WriteEvents(const ChangeSet& changes) {
    constexpr size_t kEventsPerRow = 256;
    for (size_t first = 0; first < changes.events.size(); first += kEventsPerRow) {
      v1::JobEvents row;
      for (size_t i = first; i < std::min(first + kEventsPerRow, changes.events.size()); ++i)
        Wire<JobEvent>::Encode(changes.events[i], *row.add_events());
      WEFT_RETURN_IF_ERROR(database_->Run(
          "INSERT INTO events VALUES ((SELECT coalesce(max(last), 0) FROM events) + ?, ?, ?)",
          {row.events_size(), static_cast<int64_t>(changes.sequence), row.SerializeAsString()}));
    }
    return absl::OkStatus();
  }

  // An amended attempt keeps the batch in which it ended, so that no query misses it.
  absl::Status WritePastJobs(const ChangeSet& changes) {
    for (const Job& job : changes.imported_jobs)
      WEFT_RETURN_IF_ERROR(Write(job, static_cast<int64_t>(changes.sequence)));
    for (const Job& job : changes.amended_jobs) {
      stored::Job message;
      codec::Put(job, message);
      WEFT_RETURN_IF_ERROR(
          database_->Run("UPDATE runs SET job = ? WHERE key = ?",
                         {message.SerializeAsString(), AttemptKey(job.id, job.restarts)}));
    }
    return WriteDocument(*database_, changes.last_import);
  }

  absl::Status Write(const std::vector<AuditRecord>& records) {
    for (const AuditRecord& record : records) {
      WEFT_RETURN_IF_ERROR(
          database_->Run("INSERT INTO audit VALUES (?, ?)",
                         {UnixSeconds(record.time), Encode(record).SerializeAsString()}));
    }
    return absl::OkStatus();
  }

  absl::Status WritePolicy(const ChangeSet& changes) {
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.accounts));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.usage));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.config));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.hosts));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.untold));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.node_edits));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.triggers));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.crontabs));
    WEFT_RETURN_IF_ERROR(WriteDocument(*database_, changes.token_key));
    for (const Outage& outage : changes.outages)
      WEFT_RETURN_IF_ERROR(
          database_->Run("INSERT INTO outages VALUES (?, ?)",
                         {UnixSeconds(outage.end), Encode(outage).SerializeAsString()}));
    if (changes.reservations_changed)
      WEFT_RETURN_IF_ERROR(ReplaceAll(*database_, "DELETE FROM reservations",
                                      "INSERT INTO reservations VALUES (?)", changes.reservations));
    return changes.edits_changed
               ? ReplaceAll(*database_, "DELETE FROM partition_edits",
                            "INSERT INTO partition_edits VALUES (?)", changes.partition_edits)
               : absl::OkStatus();
  }

  std::unique_ptr<Database> database_;
  ReusedMessage<stored::Job> message_;
  std::optional<std::chrono::milliseconds> empty_log_at_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> OpenJournal(const std::string& path, bool may_create) {
  WEFT_ASSIGN_OR_RETURN(auto database, Database::Open(path, Database::Access::kWrite));
  const absl::Status migrated = Migrate(*database, may_create);
  WEFT_RETURN_IF_ERROR(absl::IsFailedPrecondition(migrated) || absl::IsOutOfRange(migrated)
                           ? WithContext(path, migrated)
                           : migrated);
  return std::make_unique<SqliteJournal>(std::move(database));
}

}  // namespace weft
