#include "store/purge.h"

#include <algorithm>

#include "codec/stored.h"
#include "store/schema.h"

namespace weft {
namespace {

constexpr int64_t kUsesPerSlice = 256;  // In submissions.

// Enters the next `most` submissions in content_uses. Their ids only ever rise.
absl::Status EnterContentUses(Database& database, int64_t most) {
  WEFT_RETURN_IF_ERROR(database.Run(
      "WITH next AS (SELECT id, script, environment FROM submissions "
      "WHERE id > (SELECT last_submission FROM content_uses_progress) ORDER BY id LIMIT ?) "
      "INSERT INTO content_uses "
      "SELECT script, id, 1 FROM next UNION ALL SELECT environment, id, 0 FROM next",
      {most}));
  return database.Run(
      "UPDATE content_uses_progress SET last_submission = coalesce((SELECT max(id) FROM ("
      "SELECT id FROM submissions WHERE id > (SELECT last_submission FROM content_uses_progress) "
      "ORDER BY id LIMIT ?)), last_submission)",
      {most});
}

// Makes a submission let go of its script or environment. The content goes too, unless another
// submission has the same.
absl::Status DropContent(Database& database, JobId submission, bool is_script) {
  const int64_t flag = is_script ? 1 : 0;
  std::string hash;
  WEFT_RETURN_IF_ERROR(
      database.Query("SELECT iif(?, script, environment) FROM submissions WHERE id = ?",
                     {flag, submission.value()}, [&hash](const Row& row) {
                       hash = std::string(row.Blob(0));
                       return absl::OkStatus();
                     }));
  if (hash.empty()) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(database.Run(is_script
                                        ? "UPDATE submissions SET script = x'' WHERE id = ?"
                                        : "UPDATE submissions SET environment = x'' WHERE id = ?",
                                    {submission.value()}));
  WEFT_RETURN_IF_ERROR(
      database.Run("DELETE FROM content_uses WHERE hash = ? AND submission = ? AND is_script = ?",
                   {hash, submission.value(), flag}));
  return database.Run(
      "DELETE FROM contents WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM content_uses WHERE hash "
      "= ?1)",
      {hash});
}

absl::Status DropEnvironment(Database& database, JobId submission) {
  return DropContent(database, submission, /*is_script=*/false);
}

absl::Status DropScript(Database& database, JobId submission) {
  return DropContent(database, submission, /*is_script=*/true);
}

// The submission's row goes with the last of its attempts.
absl::Status DeleteAttempt(Database& database, const PurgedAttempt& purged) {
  const int64_t key = AttemptKey(purged.job, purged.attempt);
  const JobId id = purged.submission;
  // Only an imported job has no submission.
  WEFT_RETURN_IF_ERROR(
      database.Run("INSERT OR IGNORE INTO purged_imports SELECT ?, submit_time FROM runs "
                   "WHERE key = ? AND NOT EXISTS (SELECT 1 FROM submissions WHERE id = ?)",
                   {purged.job.value(), key, id.value()}));
  WEFT_RETURN_IF_ERROR(database.Run("DELETE FROM steps WHERE run = ?", {key}));
  WEFT_RETURN_IF_ERROR(database.Run("DELETE FROM runs WHERE key = ? AND ended IS NOT NULL", {key}));
  WEFT_RETURN_IF_ERROR(DropEnvironment(database, id));
  WEFT_RETURN_IF_ERROR(DropScript(database, id));
  return database.Run(
      "DELETE FROM submissions WHERE id = ?1 "
      "AND NOT EXISTS (SELECT 1 FROM runs WHERE key BETWEEN ?2 AND ?3) "
      "AND NOT EXISTS (SELECT 1 FROM runs WHERE array_id = ?1 AND ended IS NOT NULL)",
      {id.value(), AttemptKey(id, 0), LastAttemptKey(id)});
}

absl::Status StoreUsage(Database& database, const UsageSpans& usage) {
  if (usage.all.empty()) return absl::OkStatus();
  return database.Run("INSERT INTO purged_usage VALUES (?, ?, ?)",
                      {UnixSeconds(std::ranges::min(usage.all, {}, &UsageSpan::start).start),
                       UnixSeconds(std::ranges::max(usage.all, {}, &UsageSpan::end).end),
                       Encode(usage).SerializeAsString()});
}

}  // namespace

absl::StatusOr<bool> AreContentUsesBehind(Database& database) {
  bool are_behind = false;
  WEFT_RETURN_IF_ERROR(database.Query(
      "SELECT 1 FROM submissions WHERE id > (SELECT last_submission FROM content_uses_progress) "
      "LIMIT 1 OFFSET ?",
      {kUsesPerSlice}, [&are_behind](const Row&) {
        are_behind = true;
        return absl::OkStatus();
      }));
  return are_behind;
}

absl::Status ApplyPurge(Database& database, const Purge& purge) {
  WEFT_RETURN_IF_ERROR(
      EnterContentUses(database, purge.Submissions().empty() ? kUsesPerSlice : INT64_MAX));
  for (const JobId id : purge.environments) WEFT_RETURN_IF_ERROR(DropEnvironment(database, id));
  for (const JobId id : purge.scripts) WEFT_RETURN_IF_ERROR(DropScript(database, id));
  for (const PurgedAttempt& each : purge.steps) {
    WEFT_RETURN_IF_ERROR(database.Run("DELETE FROM steps WHERE run = ? AND id <= ?",
                                      {AttemptKey(each.job, each.attempt), each.last_step}));
  }
  for (const PurgedAttempt& each : purge.attempts)
    WEFT_RETURN_IF_ERROR(DeleteAttempt(database, each));
  WEFT_RETURN_IF_ERROR(database.Run("DELETE FROM events WHERE last <= ?",
                                    {static_cast<int64_t>(purge.job_events_until)}));
  for (const auto& [sql, until] :
       {std::pair<const char*, Time>("DELETE FROM outages WHERE end_time <= ?",
                                     purge.outages_until),
        {"DELETE FROM audit WHERE time <= ?", purge.audit_until},
        {"DELETE FROM purged_usage WHERE end_time <= ?", purge.usage_until}}) {
    if (until != kNoTime) WEFT_RETURN_IF_ERROR(database.Run(sql, {UnixSeconds(until)}));
  }
  return StoreUsage(database, purge.usage);
}

absl::StatusOr<bool> TakesJobParts(Database& database, const Purge& purge) {
  bool takes_parts = false;
  for (const PurgedAttempt& each : purge.attempts) {
    WEFT_RETURN_IF_ERROR(database.Query(
        "SELECT 1 WHERE EXISTS (SELECT 1 FROM steps WHERE run = ?) "
        "OR EXISTS (SELECT 1 FROM submissions, contents WHERE id = ? AND hash = script)",
        {AttemptKey(each.job, each.attempt), each.submission.value()}, [&takes_parts](const Row&) {
          takes_parts = true;
          return absl::OkStatus();
        }));
  }
  return takes_parts;
}

std::string PaddedEnvironment(const std::string& encoded) {
  constexpr size_t kPageBytes = 4096;
  if (encoded.empty()) return encoded;
  stored::Padding padding;
  padding.mutable_zeros()->resize(kPageBytes);
  return padding.SerializeAsString() + encoded;
}

}  // namespace weft
