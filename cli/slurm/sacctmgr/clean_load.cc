#include "cli/slurm/sacctmgr/clean_load.h"

#include <algorithm>
#include <set>

#include "config/build_tree.h"

namespace weft {
namespace {

using enum EntityKind;

// The account root, or root's membership of it.
bool IsRoots(const Entity& entity) {
  return entity.name == kRootAccount && (entity.account.empty() || entity.account == kRootAccount);
}

// The change that unsets what sacctmgr has set. An account keeps its place until the load moves it.
Entity Cleared(const Entity& entity) {
  Entity cleared{entity.kind, entity.name, entity.account, entity.partition};
  for (const Attribute& attribute : entity.attributes)
    if (attribute.origin.empty() && attribute.key != "Parent")
      cleared.attributes.push_back({attribute.key});
  return cleared;
}

// Memberships go first, then users, then accounts.
void SortForRemoval(std::vector<Entity>& entities) {
  std::ranges::stable_sort(entities, {}, [](const Entity& entity) {
    return std::pair(entity.kind == kAccount, entity.kind == kUser);
  });
}

}  // namespace

AccountEdit ReplacingEdit(const AccountEdit& load, const AccountListing& listing) {
  Accounts loaded;
  std::set<Text> staying_users = {kRootAccount};
  for (const auto& [kind, entity] : load.changes) {
    loaded.entities.push_back(entity);
    if (entity.kind == kMember) staying_users.insert(entity.name);
  }
  for (const Entity& entity : listing.accounts.entities)
    if (entity.kind == kMember && !entity.origin.empty()) staying_users.insert(entity.name);
  const EntityIndex in_file(loaded);
  const auto stays = [&](const Entity& entity) {
    return !entity.origin.empty() || in_file.Find(entity) != nullptr ||
           (entity.kind == kUser ? staying_users.contains(entity.name) : IsRoots(entity));
  };

  AccountEdit edit;
  std::vector<Entity> gone;
  for (const Entity& entity : listing.accounts.entities) {
    if (entity.kind == kQos || !entity.through.empty()) continue;
    if (!stays(entity)) {
      gone.push_back({entity.kind, entity.name, entity.account, entity.partition});
    } else if (Entity cleared = Cleared(entity); !cleared.attributes.empty()) {
      edit.changes.push_back({ChangeKind::kModify, std::move(cleared)});
    }
  }
  edit.changes.insert(edit.changes.end(), load.changes.begin(), load.changes.end());
  SortForRemoval(gone);
  for (Entity& entity : gone) edit.changes.push_back({ChangeKind::kRemove, std::move(entity)});
  return edit;
}

}  // namespace weft
