#include "policy/accounts.h"

#include <algorithm>
#include <set>

#include "policy/access.h"

namespace weft {
namespace {

// `many` stands for several users: it is either everyone or a group.
bool Includes(Text many, const Caller& caller) {
  return many == kEveryone || std::ranges::count(caller.groups, many.substr(1)) > 0;
}

// The account directly above the entity. To change the entity, one must coordinate that account.
Text ParentAccountOf(const AccountTree& tree, const Entity& entity) {
  if (entity.kind == EntityKind::kMember) return entity.account;
  const HolderIndex index =
      entity.kind == EntityKind::kAccount ? tree.FindAccount(entity.name) : kNoHolder;
  return index == kNoHolder || index == 0
             ? Text()
             : Text(tree.associations[tree.associations[index].parent].account);
}

// Users may set their own DefaultAccount. A coordinator may set it for a user whose accounts are
// all coordinated by them.
bool MaySetDefault(const AccountTree& tree, const Caller& caller, const EntityChange& change) {
  const Entity& entity = change.entity;
  if (change.kind == ChangeKind::kRemove || entity.attributes.size() != 1 ||
      entity.Find("DefaultAccount") == nullptr)
    return false;
  if (entity.name == caller.owner.user) return true;
  const UserRecord* user = tree.FindUser(entity.name);
  return !caller.coordinates.empty() &&
         (user == nullptr || std::ranges::all_of(user->associations, [&](HolderIndex index) {
            return Coordinates(caller, tree.associations[index].account);
          }));
}

absl::Status CheckWithin(const Association& own, const Association& above) {
  const std::string ceiling =
      "a coordinator may not grant more than account " + above.account + " has: ";
  for (const std::string& qos : own.qos) {
    if (!above.qos.contains(qos)) return Denied(ceiling, "it lacks the QOS ", qos);
  }
  if (own.users_coordinate && !above.users_coordinate)
    return Denied(ceiling, "it lacks the flag UsersAreCoords");
  if (own.priority > above.priority) return Denied(ceiling, "its Priority is ", above.priority);
  if (own.min_planned_priority.value_or(0) < above.min_planned_priority.value_or(0))
    return Denied(ceiling, "its MinPrioThreshold is higher");
  for (const Limit& limit : own.limits) {
    if (std::ranges::any_of(above.limits, [&limit](const Limit& theirs) {
          return theirs.SameKind(limit) && theirs.value < limit.value;
        }))
      return Denied(ceiling, "its ", limit.key, " is lower");
  }
  return absl::OkStatus();
}

std::set<std::string> Administrators(const AccountTree& tree) {
  std::set<std::string> names;
  for (const auto& [name, user] : tree.users) {
    if (user.level == AdminLevel::kAdministrator) names.insert(name);
  }
  return names;
}

}  // namespace

std::vector<Entity> NewMemberships(const AccountTree& tree, const Caller& caller) {
  std::vector<Entity> members;
  for (const Entity& many : tree.open_memberships) {
    if (!Includes(many.name, caller)) continue;
    Entity member{.kind = EntityKind::kMember,
                  .name = caller.owner.user,
                  .account = many.account,
                  .partition = many.partition,
                  .through = many.name};
    const HolderIndex known = tree.FindMember(member.name, many.account, many.partition);
    if (known != kNoHolder && tree.associations[known].partition == many.partition &&
        CheckStillMember(tree.associations[known], caller).ok())
      continue;
    if (!member.StandsForMany() &&
        std::ranges::count(members, member.Identity(), &Entity::Identity) == 0)
      members.push_back(std::move(member));
  }
  return members;
}

absl::Status CheckStillMember(const Association& association, const Caller& caller) {
  if (association.through.empty() || Includes(association.through, caller)) return absl::OkStatus();
  return Invalid("Invalid account or account/partition combination specified: ",
                 association.account, " is for the group ", association.through.substr(1), ", and ",
                 caller.owner.user, " is no longer in it");
}

std::string DefaultAccount(const AccountTree& tree, Text user, const Caller& caller) {
  const UserRecord* record = tree.FindUser(user);
  if (record == nullptr || record->associations.empty() || !record->default_account.empty())
    return record == nullptr ? "" : record->default_account;
  const HolderIndex first = std::ranges::min(record->associations, {}, [&](HolderIndex index) {
    const Association& each = tree.associations[index];
    return std::tuple(caller.owner.user == user && !CheckStillMember(each, caller).ok(),
                      !each.through.empty(), each.through == kEveryone);
  });
  return tree.associations[first].account;
}

absl::Status CheckMayEdit(const AccountTree& tree, const Caller& caller, const AccountEdit& edit) {
  if (IsOperator(caller)) return absl::OkStatus();
  for (const EntityChange& change : edit.changes) {
    const Entity& entity = change.entity;
    const bool new_account =
        entity.kind == EntityKind::kAccount && tree.FindAccount(entity.name) == kNoHolder;
    const bool allowed =
        entity.kind == EntityKind::kUser
            ? MaySetDefault(tree, caller, change)
            : entity.Find("RawUsage") == nullptr &&
                  (new_account ? !caller.coordinates.empty()
                               : Coordinates(caller, ParentAccountOf(tree, entity)));
    if (!allowed)
      return Denied("only an operator, or a coordinator of the account above it, may change the ",
                    entity.Label());
  }
  return absl::OkStatus();
}

absl::Status CheckMayGrant(const AccountTree& before, const AccountTree& after,
                           const Caller& caller, const AccountEdit& edit) {
  if (Administrators(before) != Administrators(after))
    WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "appoint or dismiss an administrator"));
  if (IsOperator(caller)) return absl::OkStatus();
  for (const auto& [kind, entity] : edit.changes) {
    if (kind == ChangeKind::kRemove || entity.kind == EntityKind::kUser) continue;
    if (!Coordinates(caller, ParentAccountOf(after, entity)))
      return Denied("the ", entity.Label(), " must lie within an account that you coordinate");
    if (entity.StandsForMany())
      return Denied("only an operator may open an account to a group or to everyone");
    const HolderIndex own = entity.kind == EntityKind::kAccount
                                ? after.FindAccount(entity.name)
                                : after.FindMember(entity.name, entity.account, entity.partition);
    if (own != kNoHolder)
      WEFT_RETURN_IF_ERROR(
          CheckWithin(after.associations[own], after.associations[after.associations[own].parent]));
  }
  return absl::OkStatus();
}

}  // namespace weft
