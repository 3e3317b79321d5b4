#include "store/purge_planner.h"

#include <algorithm>

#include "codec/stored.h"
#include "query/usage_spans.h"
#include "store/schema.h"

namespace weft {
namespace {

// A slice ends once it has reached either limit.
constexpr size_t kRecordsPerSlice = 128;
constexpr int64_t kBytesPerSlice = int64_t{512} << 10U;

PurgedAttempt AttemptOfKey(int64_t key, JobId submission) {
  const JobId job = JobOfKey(key);
  return {job, static_cast<uint32_t>(key - AttemptKey(job, 0)), submission};
}

}  // namespace

absl::StatusOr<PurgeSlice> PurgePlanner::Next(const Snapshot& live) {
  slice_ = {};
  bytes_ = 0;
  const auto plan = [&] {
    switch (kind_) {
      case RecordKind::kJobEvents:
        return PlanJobEvents();
      case RecordKind::kNodeEvents:
        return PlanOutages();
      case RecordKind::kAudit:
        return PlanByTime("SELECT time, length(record) FROM audit WHERE time <= ? ORDER BY time",
                          slice_.purge.audit_until);
      case RecordKind::kUsage:
        return PlanByTime(
            "SELECT end_time, length(spans) FROM purged_usage WHERE end_time <= ? ORDER BY "
            "end_time",
            slice_.purge.usage_until);
      default:
        return PlanJobParts(live);
    }
  };
  WEFT_RETURN_IF_ERROR(plan());
  MergeSpans(slice_.purge.usage.all);
  return std::move(slice_);
}

void PurgePlanner::Count(int64_t bytes) {
  ++slice_.records;
  bytes_ += bytes;
}

bool PurgePlanner::IsFull() const {
  return slice_.records >= kRecordsPerSlice || bytes_ >= kBytesPerSlice;
}

absl::Status PurgePlanner::PlanJobParts(const Snapshot& live) {
  std::vector<EndedAttempt> page;
  WEFT_RETURN_IF_ERROR(database_.Query(
      "SELECT key, end_time, array_id FROM runs INDEXED BY runs_by_end WHERE ended IS NOT NULL "
      "AND (end_time, key) > (?, ?) AND end_time <= ? ORDER BY end_time, key LIMIT 512",
      {end_time_, key_, UnixSeconds(until_)}, [&page](const Row& row) {
        const JobId array(static_cast<uint32_t>(row.Integer(2)));
        page.push_back(
            {row.Integer(0), row.Integer(1), array == kNoJob ? JobOfKey(row.Integer(0)) : array});
        return absl::OkStatus();
      }));
  slice_.is_last = page.empty();
  for (const EndedAttempt& attempt : page) {
    if (IsFull()) break;
    if (kind_ == RecordKind::kSteps) {
      WEFT_ASSIGN_OR_RETURN(const bool has_all, AddSteps(attempt));
      if (!has_all) break;
    } else {
      WEFT_ASSIGN_OR_RETURN(const bool is_due, IsDue(live, attempt.submission));
      if (is_due)
        WEFT_RETURN_IF_ERROR(kind_ == RecordKind::kJobs ? AddAttempt(attempt)
                                                        : AddContent(attempt));
    }
    end_time_ = attempt.end_time;
    key_ = attempt.key;
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> PurgePlanner::IsDue(const Snapshot& live, JobId submission) {
  constexpr int64_t kRowsWorthRemembering = 16;
  if (live.AnyNamed({.id = submission})) return false;
  if (const auto known = array_ends_.find(submission); known != array_ends_.end())
    return known->second <= until_;
  Time end;
  WEFT_RETURN_IF_ERROR(database_.Query(
      "SELECT max(end_time), count(*) FROM (SELECT end_time FROM runs WHERE key BETWEEN ? AND ? "
      "UNION ALL SELECT end_time FROM runs WHERE array_id = ? AND ended IS NOT NULL)",
      {AttemptKey(submission, 0), LastAttemptKey(submission), submission.value()},
      [&](const Row& row) {
        end = FromUnixSeconds(row.Integer(0));
        if (row.Integer(1) >= kRowsWorthRemembering) array_ends_[submission] = end;
        return absl::OkStatus();
      }));
  return end <= until_;
}

absl::Status PurgePlanner::AddContent(const EndedAttempt& attempt) {
  const bool is_script = kind_ == RecordKind::kScripts;
  std::vector<JobId>& submissions = is_script ? slice_.purge.scripts : slice_.purge.environments;
  if (std::ranges::count(submissions, attempt.submission) > 0) return absl::OkStatus();
  return database_.Query(
      "SELECT length(bytes) FROM submissions, contents "
      "WHERE id = ? AND hash = iif(?, script, environment)",
      {attempt.submission.value(), is_script ? 1 : 0}, [&](const Row& row) {
        submissions.push_back(attempt.submission);
        slice_.attempts[attempt.key] = FromUnixSeconds(attempt.end_time);
        Count(row.Integer(0));
        return absl::OkStatus();
      });
}

absl::StatusOr<bool> PurgePlanner::AddSteps(const EndedAttempt& attempt) {
  PurgedAttempt purged = AttemptOfKey(attempt.key, attempt.submission);
  const size_t before = slice_.records;
  WEFT_RETURN_IF_ERROR(
      database_.Query("SELECT id, length(step) FROM steps WHERE run = ? ORDER BY id LIMIT ?",
                      {attempt.key, static_cast<int64_t>(kRecordsPerSlice)}, [&](const Row& row) {
                        if (IsFull()) return absl::OkStatus();
                        purged.last_step = static_cast<uint32_t>(row.Integer(0));
                        Count(row.Integer(1));
                        return absl::OkStatus();
                      }));
  if (slice_.records > before) {
    slice_.purge.steps.push_back(purged);
    slice_.attempts[attempt.key] = FromUnixSeconds(attempt.end_time);
  }
  return !IsFull();
}

absl::Status PurgePlanner::AddAttempt(const EndedAttempt& attempt) {
  return database_.Query("SELECT job FROM runs WHERE key = ?", {attempt.key}, [&](const Row& row) {
    WEFT_ASSIGN_OR_RETURN(const auto message, row.Parse<stored::Job>(0));
    Job job;
    codec::Get(message, job);
    std::ranges::move(SpansOf(job, job.end_time), std::back_inserter(slice_.purge.usage.all));
    slice_.purge.attempts.push_back(AttemptOfKey(attempt.key, attempt.submission));
    slice_.attempts[attempt.key] = FromUnixSeconds(attempt.end_time);
    Count(static_cast<int64_t>(row.Blob(0).size()));
    return absl::OkStatus();
  });
}

// The last row stays, since the cursors of later events count on from it.
absl::Status PurgePlanner::PlanJobEvents() {
  bool reached_recent = false;
  WEFT_RETURN_IF_ERROR(database_.Query(
      "SELECT last, events FROM events WHERE last < (SELECT max(last) FROM events) "
      "ORDER BY last LIMIT ?",
      {static_cast<int64_t>(kRecordsPerSlice)}, [&](const Row& row) {
        if (reached_recent || IsFull()) return absl::OkStatus();
        WEFT_ASSIGN_OR_RETURN(const auto message, row.Parse<v1::JobEvents>(1));
        reached_recent = std::ranges::any_of(message.events(), [this](const v1::JobEvent& event) {
          return event.time() > UnixSeconds(until_);
        });
        if (reached_recent) return absl::OkStatus();
        slice_.purge.job_events_until = static_cast<uint64_t>(row.Integer(0));
        Count(static_cast<int64_t>(row.Blob(1).size()));
        return absl::OkStatus();
      }));
  slice_.is_last = !IsFull();
  return absl::OkStatus();
}

// These tables have no key that a standby's copy is sure to share, so a slice takes whole seconds.
absl::Status PurgePlanner::PlanByTime(const char* oldest, Time& until) {
  const absl::Status status = database_.Query(oldest, {UnixSeconds(until_)}, [&](const Row& row) {
    const Time time = FromUnixSeconds(row.Integer(0));
    if (IsFull() && time > until) return absl::CancelledError();
    until = time;
    Count(row.Integer(1));
    return absl::OkStatus();
  });
  slice_.is_last = status.ok();
  return absl::IsCancelled(status) ? absl::OkStatus() : status;
}

absl::Status PurgePlanner::PlanOutages() {
  Purge& purge = slice_.purge;
  WEFT_RETURN_IF_ERROR(PlanByTime(
      "SELECT end_time, length(outage) FROM outages WHERE end_time <= ? ORDER BY end_time",
      purge.outages_until));
  return database_.Query("SELECT outage FROM outages WHERE end_time <= ?",
                         {UnixSeconds(purge.outages_until)}, [&purge](const Row& row) {
                           WEFT_ASSIGN_OR_RETURN(const auto outage, row.Parse<v1::Outage>(0));
                           purge.usage.all.push_back(SpanOf(Decode<Outage>(outage)));
                           return absl::OkStatus();
                         });
}

}  // namespace weft
