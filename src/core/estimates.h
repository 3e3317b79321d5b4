// Advisory start times, worked out from a snapshot on the asker's thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/snapshot.h"

namespace weft {

struct Estimate {
  Time start;
  std::string partition;
  std::vector<NodeIndex> nodes;
  uint32_t cpus = 0;
};

struct Estimates {
  std::shared_ptr<const Layout> layout;  // Which the node indexes belong to.
  absl::flat_hash_map<JobId, Estimate> jobs;
};

// For every job that no limit but only resources or its begin time hold back, as far as the budget
// reaches.
Estimates EstimateStarts(const Snapshot& snapshot, Time now);
// The estimate that a job would get if it were queued now.
std::optional<Estimate> EstimateNewcomer(const Snapshot& snapshot, Time now,
                                         const JobEntry& newcomer);

}  // namespace weft
