#include "policy/access.h"

#include <algorithm>

#include "absl/strings/str_join.h"

namespace weft {
namespace {

bool InAllowedGroup(const Caller& caller, const Partition& partition) {
  return caller.is_admin || partition.allow_groups.empty() ||
         std::ranges::find_first_of(partition.allow_groups, caller.groups) !=
             partition.allow_groups.end();
}

}  // namespace

absl::Status RequireAdmin(const Caller& caller, Text deed) {
  return caller.is_admin ? absl::OkStatus() : Denied("only an administrator may ", deed);
}

absl::Status RequireOwnerOrAdmin(const Caller& caller, const Job& job) {
  if (caller.is_admin || caller.owner.uid == job.spec->owner.uid) return absl::OkStatus();
  return Denied("the job belongs to ", job.spec->owner.user);
}

absl::Status CheckPartitionAccess(const Caller& caller, const Partition& partition) {
  if (partition.state == PartitionState::kDrain || partition.state == PartitionState::kInactive) {
    return Refused("Required partition not available (inactive or drain): ", partition.name,
                   " is in state ", PartitionStateName(partition.state));
  }
  if (partition.root_only && !caller.is_admin)
    return Denied(partition.name, " is for administrators only");
  if (partition.no_root_jobs && caller.owner.uid == Uid(0))
    return Denied(partition.name, " runs no jobs of root");
  if (!InAllowedGroup(caller, partition)) {
    return Refused("User's group not permitted to use this partition: ", partition.name, " is for ",
                   absl::StrJoin(partition.allow_groups, ", "), ", and ", caller.owner.user,
                   " is in ", absl::StrJoin(caller.groups, ", "));
  }
  return absl::OkStatus();
}

bool IsVisible(const Caller& caller, const Partition& partition) {
  return caller.is_admin || (!partition.hidden && InAllowedGroup(caller, partition));
}

}  // namespace weft
