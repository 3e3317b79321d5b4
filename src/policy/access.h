// Permissions: what a caller may see and do.
#pragma once

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "model/account_tree.h"
#include "model/cluster.h"
#include "model/job.h"
#include "model/requests.h"
#include "model/reservation.h"

namespace weft {

// Gives the caller the AdminLevel and the coordinator rights that the account tree records.
void Empower(const AccountTree& tree, Caller& caller);
inline bool IsOperator(const Caller& caller) { return caller.is_admin || caller.is_operator; }
bool Coordinates(const Caller& caller, Text account);

// Whether the caller submitted the job. A later user with the same uid but another name is not its
// owner.
bool Owns(const Caller& caller, const Job& job);

// `action` completes "only an administrator may ...".
absl::Status RequireAdmin(const Caller& caller, Text action);
absl::Status RequireOperator(const Caller& caller, Text action);
// Guards running a step in a job and reading its script. An AdminLevel from the account tree is not
// enough for that.
absl::Status RequireOwnerOrAdmin(const Caller& caller, const Job& job);
// Whether the caller may see the job under PrivateData, and hold, change or cancel it. Its owner,
// operators and the coordinators of its account may.
bool HasSayOver(const Caller& caller, const Job& job);
// Whether the caller is root on a node that the job holds now. Epilogs rely on seeing such jobs.
bool IsOnOwnNode(const Caller& caller, const Job& job);

// Whether the user may run jobs in the reservation. If `groups` is null, the user's groups are
// unknown, and the reservation's Groups are not checked.
bool MayUse(const Reservation& reservation, Text user, const std::vector<std::string>* groups,
            absl::FunctionRef<bool(Text account)> in_account);
bool MaySee(const AccountTree& tree, const Caller& caller, const Reservation& reservation);
// True also for a reservation that lists no groups.
bool GroupsAdmit(const Reservation& reservation, const Caller& caller);

// Whether the partition takes new jobs from this caller.
absl::Status CheckPartitionAccess(const Caller& caller, const Partition& partition);
// Whether AllocNodes lets the partition take jobs from the host that the caller is on.
absl::Status CheckSubmitHost(const Caller& caller, const Partition& partition);

// The partition that takes the jobs that are sent to this one: itself, or while it is closed the
// first open one along its chain of Alternates. If that chain has none, the partition itself.
const Partition& FollowAlternates(const Cluster& cluster, const Partition& partition);

// Whether listings show the partition to this caller without --all.
bool IsVisible(const Caller& caller, const Partition& partition);

}  // namespace weft
