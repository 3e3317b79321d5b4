// Decides which accounts, users and usage PrivateData lets the caller see.
#pragma once

#include <set>
#include <string>

#include "model/account_tree.h"
#include "model/policy.h"
#include "policy/access.h"

namespace weft {

class AccountVisibility {
 public:
  AccountVisibility(const AccountTree& tree, const Caller& caller, const Privacy& privacy)
      : caller_(caller), privacy_(IsOperator(caller) ? Privacy() : privacy) {
    if (const UserRecord* user = tree.FindUser(caller.owner.user)) {
      for (const HolderIndex index : user->associations)
        own_accounts_.insert(tree.associations[index].account);
    }
  }

  bool Shows(const Entity& entity) const {
    if (entity.kind == EntityKind::kQos || IsOwn(entity)) return true;
    if (entity.kind == EntityKind::kAccount) return !privacy_.accounts;
    return !privacy_.users && (entity.kind == EntityKind::kUser || !privacy_.accounts ||
                               own_accounts_.contains(entity.account));
  }
  bool ShowsUsage(const Entity& entity) const { return !privacy_.usage || IsOwn(entity); }
  // Whether the caller may know how many jobs the entity has, and what they hold.
  bool ShowsJobCounts(const Entity& entity) const {
    return Shows(entity) && ShowsUsage(entity) && (!privacy_.jobs || IsOwn(entity));
  }

 private:
  bool IsOwn(const Entity& entity) const {
    if (entity.kind == EntityKind::kAccount)
      return own_accounts_.contains(entity.name) || Coordinates(caller_, entity.name);
    return entity.name == caller_.owner.user || Coordinates(caller_, entity.account);
  }

  const Caller& caller_;
  Privacy privacy_;
  std::set<std::string> own_accounts_;
};

}  // namespace weft
