#include "config/account_edits.h"

#include <map>
#include <set>
#include <tuple>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "config/account_keys.h"
#include "config/build_tree.h"
#include "config/keys/key_table.h"

namespace weft {
namespace {

using enum EntityKind;

absl::Status Declared(const std::string& what, const std::string& origin) {
  return Refused(what, " is declared at ", origin,
                 "; change it there, and run scontrol reconfigure");
}

// Applies each change to both the merged and the stored entities, so that a change sees the effect
// of those before it.
class Editor {
 public:
  Editor(const AccountTree& tree, const Accounts& stored)
      : merged_(tree.merged), stored_(stored), ids_(tree.merged.ids) {
    for (const Entity& entity : tree.merged.entities) NoteMentions(entity);
  }

  absl::Status Apply(const EntityChange& change) {
    const Entity& named = change.entity;
    const Entity* known = merged_.Find(named);
    // A user without an entity of their own still exists if they are a member of some account.
    const bool exists = known != nullptr || (named.kind == kUser && merged_.HasMember(named.name));
    if (!exists && (change.kind == ChangeKind::kModify || change.kind == ChangeKind::kRemove))
      return absl::NotFoundError(
          absl::StrCat(change.kind == ChangeKind::kModify ? "Nothing modified" : "Nothing deleted",
                       ": there is no ", named.Label()));
    if (change.kind == ChangeKind::kRemove) return Remove(named);
    if (change.kind == ChangeKind::kModify && named.kind == kUser &&
        named.Find(kNewNameKey) != nullptr)
      return Rename(named);
    if (change.kind == ChangeKind::kAdd && known != nullptr && known->through.empty())
      return absl::OkStatus();
    return Set(named, change.kind != ChangeKind::kModify);
  }

  Accounts Take() { return {stored_.Take(), std::move(ids_)}; }

 private:
  using Identity = std::tuple<EntityKind, std::string, std::string, std::string>;

  // Entities by identity, which remember the order in which they were added.
  class List {
   public:
    explicit List(const Accounts& accounts) {
      for (const Entity& entity : accounts.entities) Obtain(entity) = entity;
    }
    Entity* Find(const Entity& like) {
      const auto found = entities_.find(like.Identity());
      return found == entities_.end() ? nullptr : &found->second.second;
    }
    Entity& Obtain(const Entity& like) {
      return entities_
          .try_emplace(like.Identity(), ++count_,
                       Entity{like.kind, like.name, like.account, like.partition})
          .first->second.second;
    }
    bool HasMember(const std::string& user) const {
      const auto next = entities_.lower_bound({kMember, user, "", ""});
      return next != entities_.end() && next->second.second.kind == kMember &&
             next->second.second.name == user;
    }
    void Erase(const Entity& like) { entities_.erase(like.Identity()); }
    void Rename(const Entity& like, const std::string& name) {
      auto entry = entities_.extract(like.Identity());
      if (!entry) return;
      entry.mapped().second.name = name;
      entities_.insert_or_assign(entry.mapped().second.Identity(), entry.mapped());
    }
    // Copies of the named entities that still exist, in the order in which they were added.
    std::vector<Entity> Copy(const std::set<Identity>& identities) const {
      std::map<size_t, Entity> ordered;
      for (const Identity& identity : identities) {
        if (const auto found = entities_.find(identity); found != entities_.end())
          ordered.insert(found->second);
      }
      return Values(ordered);
    }
    std::vector<Entity> Take() {
      std::map<size_t, Entity> ordered;
      for (auto& [identity, entry] : entities_) ordered.insert(std::move(entry));
      return Values(ordered);
    }

   private:
    static std::vector<Entity> Values(std::map<size_t, Entity>& ordered) {
      std::vector<Entity> values;
      values.reserve(ordered.size());
      for (auto& [number, entity] : ordered) values.push_back(std::move(entity));
      return values;
    }

    std::map<Identity, std::pair<size_t, Entity>> entities_;
    size_t count_ = 0;
  };

  void NoteMentions(const Entity& entity) {
    std::vector<std::string> names = {entity.name, entity.account, entity.through};
    for (const Text key : {"Parent", "QOS", "Preempt", "Coordinator"}) {
      for (const std::string& item : SplitList(entity.Value(key)))
        names.push_back(item.substr(std::min(item.find_first_not_of("+-"), item.size())));
    }
    for (const std::string& name : names) {
      if (!name.empty()) mentions_[name].insert(entity.Identity());
    }
  }

  absl::Status Set(const Entity& named, bool adding) {
    Entity& merged = merged_.Obtain(named);
    Entity next = merged;
    for (const Attribute& typed : named.attributes) {
      if (typed.key != kRawUsageKey)
        WEFT_RETURN_IF_ERROR(
            WithContext(named.Label(), SetAttribute(next, {typed.key, typed.value})));
    }
    for (const Attribute& before : merged.attributes) {
      if (next.Value(before.key) == before.value) {
        next.Set(before);
      } else if (!before.origin.empty()) {
        return Declared(absl::StrCat(before.key, " of ", named.Label()), before.origin);
      }
    }
    // A member who is added by name stops depending on their group's membership.
    if (adding) next.through.clear();
    if (next != merged || (adding && merged.origin.empty())) {
      Entity& stored = stored_.Obtain(named);
      stored.through = next.through;
      stored.amends = !merged.origin.empty();
      stored.attributes = next.attributes;
      std::erase_if(stored.attributes, [](const Attribute& each) { return !each.origin.empty(); });
    }
    merged = std::move(next);
    NoteMentions(merged);
    return absl::OkStatus();
  }

  static bool GoesWith(const Entity& entity, const Entity& removed) {
    if (entity.Identity() == removed.Identity()) return true;
    if (entity.kind != kMember) return false;
    if (removed.kind == kMember)
      return entity.through == removed.name && entity.account == removed.account &&
             entity.partition == removed.partition;
    return removed.kind != kQos &&
           (removed.kind == kAccount ? entity.account : entity.name) == removed.name;
  }

  // Removes the name of `removed` from the lists in `holder`'s attributes.
  absl::Status Forget(const Entity& holder, const Entity& removed) {
    Entity edit{holder.kind, holder.name, holder.account, holder.partition};
    for (const Attribute& attribute : holder.attributes) {
      if (!ConfigField::IsOneOf(attribute.key,
                                removed.kind == kQos ? "QOS Preempt" : "Coordinator"))
        continue;
      std::vector<std::string> names = SplitList(attribute.value);
      if (std::erase_if(names, [&removed](const std::string& name) {
            return name.substr(name.find_first_not_of("+-")) == removed.name;
          }) > 0)
        edit.attributes.insert(edit.attributes.end(),
                               {{attribute.key}, {attribute.key, absl::StrJoin(names, ",")}});
    }

    return edit.attributes.empty() ? absl::OkStatus() : Set(edit, false);
  }

  absl::Status Remove(const Entity& named) {
    if (named.name == (named.kind == kQos ? kNormalQos : kRootAccount) &&
        (named.account.empty() || named.account == kRootAccount))
      return Refused("The ", named.Label(), " cannot be removed");
    for (const Entity& entity : merged_.Copy(mentions_[named.name])) {
      if (named.kind == kAccount && entity.Value("Parent") == named.name)
        return Refused("The account ", named.name, " still has the sub-account ", entity.name);
      if (!GoesWith(entity, named)) {
        if (named.kind == kQos || named.kind == kAccount)
          WEFT_RETURN_IF_ERROR(Forget(entity, named));
        continue;
      }
      if (!entity.origin.empty()) return Declared("The " + entity.Label(), entity.origin);
      if (!entity.through.empty() && named.kind != kAccount && !named.StandsForMany())
        return Refused("The ", entity.Label(), " exists only because of the ",
                       Entity{kMember, entity.through, entity.account}.Label());
      merged_.Erase(entity);
      stored_.Erase(entity);
    }
    return absl::OkStatus();
  }

  absl::Status Rename(const Entity& user) {
    WEFT_ASSIGN_OR_RETURN(const std::string name,
                          WithContext(kNewNameKey, ParseMemberName(user.Value(kNewNameKey))));
    if (user.attributes.size() > 1) return Invalid(kNewNameKey, " goes with no other change");
    if (user.name == kRootAccount || Entity{kMember, user.name}.StandsForMany())
      return Refused("The ", user.Label(), " cannot be renamed");
    if (Entity{kMember, name}.StandsForMany() || merged_.HasMember(name) ||
        merged_.Find({kUser, name}) != nullptr)
      return Refused("The name ", name, " is in use already");
    for (Entity& entity : merged_.Copy(mentions_[user.name])) {
      if (!GoesWith(entity, user)) continue;
      if (!entity.origin.empty()) return Declared("The " + entity.Label(), entity.origin);
      merged_.Rename(entity, name);
      stored_.Rename(entity, name);
      entity.name = name;
      NoteMentions(entity);
    }
    // The ids of an earlier user of the new name must stay taken, so the two names swap.
    for (Entity& each : ids_) {
      if (each.kind == kMember && (each.name == user.name || each.name == name))
        each.name = each.name == name ? user.name : name;
    }
    return absl::OkStatus();
  }

  List merged_;
  List stored_;
  std::vector<Entity> ids_;
  // For each name, the entities that mention it or once did. Removing the entity with that name can
  // affect only these.
  std::map<std::string, std::set<Identity>> mentions_;
};

// The changes in their order, except that accounts which are removed one after another go from the
// leaves up.
std::vector<const EntityChange*> WithLeavesRemovedFirst(const AccountTree& tree,
                                                        const AccountEdit& edit) {
  std::vector<const EntityChange*> changes;
  changes.reserve(edit.changes.size());
  for (const EntityChange& change : edit.changes) changes.push_back(&change);
  const auto removes_account = [](const EntityChange* change) {
    return change->kind == ChangeKind::kRemove && change->entity.kind == kAccount;
  };
  const auto position = [&tree](const EntityChange* change) {
    return tree.FindAccount(change->entity.name);
  };
  for (auto end = changes.begin(); end != changes.end();) {
    const auto begin = std::find_if(end, changes.end(), removes_account);
    end = std::find_if_not(begin, changes.end(), removes_account);
    std::ranges::stable_sort(begin, end, std::greater(), position);
  }
  return changes;
}

absl::Status CheckEntityNames(Entity& entity) {
  if (entity.kind > kQos) return Invalid("Invalid request: unknown kind of entity");
  const bool of_user = entity.kind == kMember || entity.kind == kUser;
  WEFT_ASSIGN_OR_RETURN(entity.name,
                        of_user ? ParseMemberName(entity.name) : ParseAccountName(entity.name));
  if (entity.kind != kMember) {
    return entity.account.empty() && entity.partition.empty()
               ? absl::OkStatus()
               : Invalid("Account= and Partition= apply only to a user");
  }
  WEFT_ASSIGN_OR_RETURN(entity.account, ParseAccountName(entity.account));
  return entity.partition.empty() ? absl::OkStatus() : ParseName(entity.partition).status();
}

}  // namespace

absl::StatusOr<AccountEdit> CheckNames(AccountEdit edit) {
  for (EntityChange& change : edit.changes) {
    if (change.kind > ChangeKind::kPut) return Invalid("Invalid request: unknown kind of change");
    WEFT_RETURN_IF_ERROR(CheckEntityNames(change.entity));
  }
  return edit;
}

absl::StatusOr<Accounts> ApplyAccountEdit(const AccountTree& tree, const Accounts& stored,
                                          const AccountEdit& edit) {
  Editor editor(tree, stored);
  for (const EntityChange* change : WithLeavesRemovedFirst(tree, edit))
    WEFT_RETURN_IF_ERROR(editor.Apply(*change));
  return editor.Take();
}

}  // namespace weft
