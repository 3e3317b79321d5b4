// Answers about jobs and nodes, from a snapshot and from history.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/events.h"
#include "model/usage.h"
#include "query/estimates.h"
#include "query/filter.h"
#include "state/snapshot.h"

namespace weft {

// Ended runs, as they stood when the batch `sequence` had been committed.
struct HistoryQuery {
  uint64_t sequence = 0;
  JobRef job;  // With kNoJob for all. Its tasks are a hint: others may be returned too.
  Time ended_since;
  std::vector<Uid> users;  // Also a hint.
  bool earlier_runs = false;
  Time submitted_until = kNever;  // A hint.
};

// Visits return false to stop.
using JobVisitor = absl::FunctionRef<bool(Job)>;
using HistoryReader = absl::FunctionRef<absl::Status(const HistoryQuery&, JobVisitor)>;

struct QueryContext {
  const Snapshot& snapshot;
  const Caller& caller;
  Time now;
};

// Visits each matching job once: the ended ones, then the live. Returns whether any job that the
// query names by id exists, matching or not.
absl::StatusOr<bool> ListJobs(const QueryContext& context, const JobQuery& query,
                              const Estimates* estimates, HistoryReader history,
                              absl::FunctionRef<bool(JobView)> visit);

// Whether the selector's ids and users take in the event, and the caller may see it.
bool IsWatched(const QueryContext& context, const Selector& selector, const JobEvent& event);

ClusterHeader DescribeHeader(const QueryContext& context);
ClusterView DescribeCluster(const QueryContext& context);

// With the accounts that the caller would join by submitting a job.
AccountListing DescribeAccounts(const QueryContext& context);
// `outages` are the ended ones that reach into the query's time.
absl::StatusOr<UsageReport> ReportUsage(const QueryContext& context, const UsageQuery& query,
                                        HistoryReader history, std::vector<Outage> outages);

}  // namespace weft
