// Who may do what.
#pragma once

#include "base/status.h"
#include "model/cluster.h"
#include "model/job.h"
#include "model/requests.h"

namespace weft {

// `deed` completes "only an administrator may ...".
absl::Status RequireAdmin(const Caller& caller, Text deed);
absl::Status RequireOwnerOrAdmin(const Caller& caller, const Job& job);

// Whether the partition takes new jobs from this caller.
absl::Status CheckPartitionAccess(const Caller& caller, const Partition& partition);
// Whether listings show the partition to this caller without being asked for all.
bool IsVisible(const Caller& caller, const Partition& partition);

}  // namespace weft
