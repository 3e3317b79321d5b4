// Who may do what.
#pragma once

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "model/account_tree.h"
#include "model/cluster.h"
#include "model/job.h"
#include "model/requests.h"
#include "model/reservation.h"

namespace weft {

// Adds the powers that the tree gives the caller.
void Empower(const AccountTree& tree, Caller& caller);
inline bool IsOperator(const Caller& caller) { return caller.is_admin || caller.is_operator; }
bool Coordinates(const Caller& caller, Text account);

// Whether the caller submitted the job. A later holder of the same uid, under another name, did
// not.
bool Owns(const Caller& caller, const Job& job);

// `deed` completes "only an administrator may ...".
absl::Status RequireAdmin(const Caller& caller, Text deed);
absl::Status RequireOperator(const Caller& caller, Text deed);
// To enter a job or read its script. An administrator who is only appointed may not.
absl::Status RequireOwnerOrAdmin(const Caller& caller, const Job& job);
// To see a private job, and to hold, change or cancel one: its owner, an operator, or a
// coordinator of its account.
bool HasSayOver(const Caller& caller, const Job& job);
// Whether the caller is root on a node that the job holds now. Epilogs rely on seeing such jobs.
bool IsOnOwnNode(const Caller& caller, const Job& job);

// `groups` is null where they are not known, and is then given the benefit of the doubt.
bool MayUse(const Reservation& reservation, Text user, const std::vector<std::string>* groups,
            absl::FunctionRef<bool(Text account)> in_account);
bool MaySee(const AccountTree& tree, const Caller& caller, const Reservation& reservation);

// Whether the partition takes new jobs from this caller.
absl::Status CheckPartitionAccess(const Caller& caller, const Partition& partition);
// Whether listings show the partition to this caller without being asked for all.
bool IsVisible(const Caller& caller, const Partition& partition);

}  // namespace weft
