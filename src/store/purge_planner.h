// Finds the records that are due to be purged, a slice at a time. It only reads the database.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/purge.h"
#include "state/snapshot.h"
#include "store/database.h"

namespace weft {

// In the order in which they are purged: a job's parts go before its record.
enum class RecordKind : uint8_t {
  kEnvironments,
  kScripts,
  kSteps,
  kJobs,
  kJobEvents,
  kNodeEvents,
  kAudit,
  kUsage,
};

// Small enough to be committed in a few milliseconds.
struct PurgeSlice {
  Purge purge;
  size_t records = 0;  // May be zero even if there is more to come.
  bool is_last = false;
  // The ended attempts to which the slice's records belong, by their keys in `runs`, with their end
  // times.
  std::map<int64_t, Time> attempts;
};

// Goes once through the records of one kind that have ended by `until`. A job's environment, script
// and record count from the end of the last attempt of the last task of its submission.
class PurgePlanner {
 public:
  // Jobs that ended before `since` are known to have nothing of this kind left.
  PurgePlanner(Database& database, RecordKind kind, Time since, Time until)
      : database_(database), kind_(kind), until_(until), end_time_(UnixSeconds(since)) {}

  // The slice before this one must have been committed.
  absl::StatusOr<PurgeSlice> Next(const Snapshot& live);

 private:
  struct EndedAttempt {
    int64_t key = 0;
    int64_t end_time = 0;
    JobId submission;
  };

  absl::Status PlanJobParts(const Snapshot& live);
  absl::StatusOr<bool> IsDue(const Snapshot& live, JobId submission);
  absl::Status AddContent(const EndedAttempt& attempt);
  // Returns false if some of the steps are left for the next slice.
  absl::StatusOr<bool> AddSteps(const EndedAttempt& attempt);
  absl::Status AddAttempt(const EndedAttempt& attempt);
  absl::Status PlanJobEvents();
  absl::Status PlanOutages();
  // `oldest` selects the times of the oldest records, and their sizes. Sets `until` to the last
  // time that the slice takes.
  absl::Status PlanByTime(const char* oldest, Time& until);
  void Count(int64_t bytes);
  bool IsFull() const;

  Database& database_;
  RecordKind kind_;
  Time until_;
  // The last attempt that has been dealt with.
  int64_t end_time_;
  int64_t key_ = -1;
  std::map<JobId, Time> array_ends_;

  PurgeSlice slice_;
  int64_t bytes_ = 0;  // That the slice frees.
};

}  // namespace weft
