#include "policy/access.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

bool IsClosedToNewJobs(const Partition& partition) {
  return partition.state == PartitionState::kDrain || partition.state == PartitionState::kInactive;
}

bool InAllowedGroup(const Caller& caller, const Partition& partition) {
  return caller.is_admin || partition.allow_groups.empty() ||
         std::ranges::find_first_of(partition.allow_groups, caller.groups) !=
             partition.allow_groups.end();
}

// Whether a reservation's list of users, accounts or groups admits a name for which `is_one` holds.
// An empty list admits everyone, and a list of only "-name" items admits everyone else.
bool Admits(const std::vector<std::string>& list, absl::FunctionRef<bool(Text)> is_one) {
  const auto excluded = [&](const std::string& item) {
    return item.starts_with('-') && is_one(Text(item).substr(1));
  };
  if (std::ranges::any_of(list, excluded)) return false;
  return std::ranges::any_of(list, is_one) ||
         std::ranges::all_of(list, [](const std::string& item) { return item.starts_with('-'); });
}

}  // namespace

void Empower(const AccountTree& tree, Caller& caller) {
  const UserRecord* user = tree.FindUser(caller.owner.user);
  if (user == nullptr || caller.is_admin) return;
  caller.is_admin = caller.appointed = user->level == AdminLevel::kAdministrator;
  caller.is_operator = user->level == AdminLevel::kOperator;
  for (const std::string& top : user->coordinates) {
    for (const auto& [name, index] : tree.accounts) {
      if (tree.IsWithin(index, top)) caller.coordinates.push_back(name);
    }
  }
}

bool Coordinates(const Caller& caller, Text account) {
  return std::ranges::count(caller.coordinates, account) > 0;
}

bool Owns(const Caller& caller, const Job& job) {
  // A user without a passwd entry is named by number, and has no name to compare.
  const auto is_nameless = [](const Owner& who) {
    return who.user == absl::StrCat(who.uid.value());
  };
  const Owner& owner = job.spec->owner;
  return caller.owner.uid == owner.uid &&
         (caller.owner.user == owner.user || is_nameless(owner) || is_nameless(caller.owner));
}

bool HasSayOver(const Caller& caller, const Job& job) {
  return Owns(caller, job) || IsOperator(caller) || Coordinates(caller, job.spec->account);
}

bool IsOnOwnNode(const Caller& caller, const Job& job) {
  return !caller.own_node.empty() && HoldsNodes(job.state) &&
         std::ranges::count(job.attempt->allocation->nodes, caller.own_node,
                            &NodeAllocation::node) > 0;
}

bool MayUse(const Reservation& reservation, Text user, const std::vector<std::string>* groups,
            absl::FunctionRef<bool(Text account)> in_account) {
  return Admits(reservation.users, [user](Text name) { return name == user; }) &&
         Admits(reservation.accounts, in_account) &&
         (groups == nullptr || Admits(reservation.groups, [groups](Text name) {
            return std::ranges::count(*groups, name) > 0;
          }));
}

bool MaySee(const AccountTree& tree, const Caller& caller, const Reservation& reservation) {
  const UserRecord* user = tree.FindUser(caller.owner.user);
  return IsOperator(caller) ||
         MayUse(reservation, caller.owner.user, &caller.groups, [&](Text account) {
           return user != nullptr && std::ranges::any_of(user->associations, [&](HolderIndex own) {
                    return tree.IsWithin(own, account);
                  });
         });
}

bool GroupsAdmit(const Reservation& reservation, const Caller& caller) {
  return Admits(reservation.groups,
                [&caller](Text name) { return std::ranges::count(caller.groups, name) > 0; });
}

absl::Status RequireOperator(const Caller& caller, Text action) {
  return IsOperator(caller) ? absl::OkStatus()
                            : Denied("only an administrator or an operator may ", action);
}

absl::Status RequireAdmin(const Caller& caller, Text action) {
  return caller.is_admin ? absl::OkStatus() : Denied("only an administrator may ", action);
}

absl::Status RequireOwnerOrAdmin(const Caller& caller, const Job& job) {
  if ((caller.is_admin && !caller.appointed) || Owns(caller, job)) return absl::OkStatus();
  return Denied("the job belongs to another user");
}

absl::Status CheckPartitionAccess(const Caller& caller, const Partition& partition) {
  if (IsClosedToNewJobs(partition)) {
    return Refused("Required partition not available (inactive or drain): partition ",
                   partition.name, " is in state ", PartitionStateName(partition.state));
  }
  if (partition.root_only && !caller.is_admin)
    return Denied("partition ", partition.name, " is for administrators only");
  if (partition.no_root_jobs && caller.owner.uid == Uid(0))
    return Denied("partition ", partition.name, " does not accept jobs from root");
  if (!InAllowedGroup(caller, partition)) {
    return Refused("User's group not permitted to use this partition: ", partition.name,
                   " is only for the groups ", absl::StrJoin(partition.allow_groups, ", "),
                   ", but ", caller.owner.user, " is in ", absl::StrJoin(caller.groups, ", "));
  }
  return absl::OkStatus();
}

absl::Status CheckSubmitHost(const Caller& caller, const Partition& partition) {
  const std::vector<std::string>& hosts = partition.submit_hosts;
  const std::string short_name = caller.host.substr(0, caller.host.find('.'));
  if (hosts.empty() || std::ranges::binary_search(hosts, caller.host, HostLess) ||
      std::ranges::binary_search(hosts, short_name, HostLess))
    return absl::OkStatus();
  return Denied("partition ", partition.name, " takes jobs only from ", FoldHostList(hosts),
                " (AllocNodes), and this host is ", Quoted(caller.host));
}

const Partition& FollowAlternates(const Cluster& cluster, const Partition& partition) {
  const Partition* const first = &partition;
  const Partition* next = first;
  // A chain that is longer than the list of partitions is a loop.
  for (size_t left = cluster.partitions.size(); next != nullptr && left > 0; --left) {
    if (!IsClosedToNewJobs(*next)) return *next;
    next = cluster.FindPartition(next->alternate);
  }
  return *first;
}

bool IsVisible(const Caller& caller, const Partition& partition) {
  return caller.is_admin || (!partition.hidden && InAllowedGroup(caller, partition));
}

}  // namespace weft
