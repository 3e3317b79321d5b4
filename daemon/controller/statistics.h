// Counts and times what the controller does, for sdiag and /metrics. Nothing here is stored.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "model/events.h"
#include "model/requests.h"
#include "os/process.h"
#include "sched/scheduler.h"
#include "weft/v1/diagnostics.pb.h"

namespace weft {

// Thread-safe. Each Count method takes one lock, for a few additions.
class Statistics {
 public:
  using Elapsed = std::chrono::steady_clock::duration;

  // Counts a call while it is being served.
  class OpenCall {
   public:
    // A call that `waits` for a job is counted, but not timed.
    OpenCall(Statistics& statistics, const char* path, const Owner& caller, bool waits);
    OpenCall(const OpenCall&) = delete;
    OpenCall& operator=(const OpenCall&) = delete;
    ~OpenCall();

    absl::Status Finish(absl::Status status) {
      failed_ = !status.ok() && !absl::IsCancelled(status);
      return status;
    }

   private:
    Statistics& statistics_;
    const char* path_;
    const Owner& caller_;
    bool waits_;
    bool failed_ = false;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  };

  void CountPass(const Plan& plan, Elapsed elapsed);
  void CountCommit(const std::vector<JobEvent>& events, Elapsed elapsed);
  void CountFailedCommit();

  // Fills the fields that count from `since`.
  v1::Statistics Read();
  void Reset();

 private:
  std::mutex mutex_;
  v1::Statistics counts_;  // Without its repeated fields, which follow.
  std::map<JobState, uint64_t> ended_;
  absl::flat_hash_map<const char*, v1::CallStatistics> methods_;  // By path.
  absl::flat_hash_map<Uid, v1::CallStatistics> users_;
  Time since_ = Now();
  uint64_t backfilled_since_start_ = 0;
  std::atomic<uint64_t> open_calls_ = 0;
};

}  // namespace weft
