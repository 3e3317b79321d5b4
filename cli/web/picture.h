// The cluster as anybody may see it, fetched now and then for all who look.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "cli/common/client.h"
#include "sim/series.h"

namespace weft {

struct Picture {
  ClusterView cluster;
  JobListing listing;
  std::vector<const JobView*> queue;  // In InQueueOrder.
  AccountListing accounts;
  std::optional<Series> series;
};

class Photographer {
 public:
  Photographer();

  // No older than a moment, or than a few times as long as it takes to fetch.
  absl::StatusOr<std::shared_ptr<const Picture>> Fresh();
  // Does not wait, if there is one.
  absl::StatusOr<std::shared_ptr<const Picture>> Latest();

  // These ask the controller each time.
  absl::StatusOr<std::vector<Explanation>> Explain(const JobRef& job);
  absl::Status Ping();

 private:
  absl::Status Fetch(Picture& picture);
  absl::Status FetchEnded(Time now);

  std::mutex fetching_;
  Client client_;
  std::chrono::steady_clock::time_point stale_at_;
  std::map<JobId, JobSpan> ended_;
  Time ended_until_;

  std::mutex asking_;
  Client asker_;

  std::mutex mutex_;
  std::shared_ptr<const Picture> latest_;
};

}  // namespace weft
