// Old records that are to be deleted from the store.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/strong.h"
#include "base/time.h"
#include "model/tres.h"

namespace weft {

// What sreport needs to know of a job's wait, a job's run, or an outage.
struct UsageSpan {
  enum class Kind : uint8_t { kAllocated, kWaiting, kDown, kPlannedDown };  // These are stored.

  Kind kind = Kind::kAllocated;
  Time start;
  Time end;
  TresValues tres;  // The average amounts between those times.
  // These three are set for kAllocated.
  std::string account;
  std::string user;
  Uid uid;
};

// The usage of one purge's records.
struct UsageSpans {
  std::vector<UsageSpan> all;
};

struct PurgedAttempt {
  JobId job;
  uint32_t attempt = 0;
  JobId submission;
  uint32_t last_step = 0;  // In Purge::steps: the steps up to this id are deleted.
};

// One slice of a purge. It names its records, so that a standby deletes exactly the same ones.
struct Purge {
  // By submission.
  std::vector<JobId> environments;
  std::vector<JobId> scripts;
  std::vector<PurgedAttempt> steps;
  std::vector<PurgedAttempt> attempts;
  // All records of these kinds are deleted up to and including the cursor or time.
  uint64_t job_events_until = 0;
  Time outages_until;
  Time audit_until;
  Time usage_until;
  UsageSpans usage;  // Stored in place of the attempts and outages.

  // The submissions that lose something without which their jobs cannot run.
  std::vector<JobId> Submissions() const {
    std::vector<JobId> ids = environments;
    ids.insert(ids.end(), scripts.begin(), scripts.end());
    for (const PurgedAttempt& each : attempts) ids.push_back(each.submission);
    return ids;
  }
};

}  // namespace weft
