#include "store/purge.h"

#include <algorithm>

#include "codec/stored.h"
#include "store/schema.h"

namespace weft {
namespace {

// Runs `clear`, which makes a submission let go of one hash, that `select` reads. The content goes
// too, unless another submission has the same.
absl::Status DropContent(Database& database, const char* select, const char* clear,
                         JobId submission) {
  std::string hash;
  WEFT_RETURN_IF_ERROR(database.Query(select, {submission.value()}, [&hash](const Row& row) {
    hash = std::string(row.Blob(0));
    return absl::OkStatus();
  }));
  if (hash.empty()) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(database.Run(clear, {submission.value()}));
  return database.Run(
      "DELETE FROM contents WHERE hash = ?1 "
      "AND NOT EXISTS (SELECT 1 FROM submissions WHERE environment = ?1) "
      "AND NOT EXISTS (SELECT 1 FROM submissions WHERE script = ?1)",
      {hash});
}

absl::Status DropEnvironment(Database& database, JobId submission) {
  return DropContent(database, "SELECT environment FROM submissions WHERE id = ?",
                     "UPDATE submissions SET environment = x'' WHERE id = ?", submission);
}

absl::Status DropScript(Database& database, JobId submission) {
  return DropContent(database, "SELECT script FROM submissions WHERE id = ?",
                     "UPDATE submissions SET script = x'' WHERE id = ?", submission);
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

absl::Status ApplyPurge(Database& database, const Purge& purge) {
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

std::string PaddedEnvironment(const std::string& encoded) {
  constexpr size_t kPageBytes = 4096;
  if (encoded.empty()) return encoded;
  stored::Padding padding;
  padding.mutable_zeros()->resize(kPageBytes);
  return padding.SerializeAsString() + encoded;
}

}  // namespace weft
