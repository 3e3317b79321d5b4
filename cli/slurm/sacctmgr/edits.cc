#include "cli/slurm/sacctmgr/edits.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "config/account_edits.h"
#include "config/account_keys.h"
#include "config/build_tree.h"

namespace weft {
namespace {

using Verb = ManagerCommand::Verb;
using Noun = ManagerCommand::Noun;
using enum EntityKind;

using Attributes = std::map<EntityKind, std::vector<Attribute>>;

// Each setting goes to the first of the kinds that has the key.
absl::StatusOr<Attributes> SortSettings(const ManagerCommand& command) {
  const std::vector<EntityKind> kinds =
      command.noun == Noun::kUser ? std::vector{kMember, kUser}
                                  : std::vector{command.noun == Noun::kQos ? kQos : kAccount};
  Attributes attributes;
  for (const auto& [word, value] : command.settings) {
    if (absl::EqualsIgnoreCase(word, kRawUsageKey)) {
      attributes[kinds.front()].push_back({std::string(kRawUsageKey), value});
      continue;
    }
    if (command.noun == Noun::kUser && command.verb == Verb::kModify &&
        absl::EqualsIgnoreCase(word, kNewNameKey)) {
      if (command.settings.size() > 1 || command.users.size() != 1)
        return Invalid(kNewNameKey, " is for one named user, and goes with no other change");
      attributes[kUser].push_back({std::string(kNewNameKey), value});
      continue;
    }
    const size_t bare = word.find_last_not_of("+-") + 1;
    const auto has = [name = word.substr(0, bare)](EntityKind kind) {
      return FindAccountKey(kind, name, true).ok();
    };
    const EntityKind kind = has(kinds.front()) || !has(kinds.back()) ? kinds.front() : kinds.back();
    WEFT_ASSIGN_OR_RETURN(
        const AccountKey* key,
        WithContext("Unknown option", FindAccountKey(kind, word.substr(0, bare), true)));
    const bool joins_list = command.verb == Verb::kAdd && key->name() == "WCKeys";
    attributes[kind].push_back(
        {absl::StrCat(key->name(), joins_list ? "+" : word.substr(bare)), value});
  }
  return attributes;
}

absl::StatusOr<AccountEdit> Coordinators(const ManagerCommand& command) {
  if (command.verb == Verb::kModify || command.users.empty() || command.accounts.empty() ||
      !command.settings.empty() || !command.conditions.empty())
    return Invalid("a coordinator is added or deleted with Names= and Accounts=");
  AccountEdit edit;
  const Attribute accounts{command.verb == Verb::kAdd ? "Coordinator+" : "Coordinator-",
                           absl::StrJoin(command.accounts, ",")};
  for (const std::string& user : command.users)
    edit.changes.push_back(
        {ChangeKind::kModify, {.kind = kUser, .name = user, .attributes = {accounts}}});
  return edit;
}

absl::StatusOr<AccountEdit> Addition(const ManagerCommand& command, Attributes attributes,
                                     const AccountListing& listing) {
  std::vector<Entity> entities;
  if (command.noun == Noun::kUser) {
    Words accounts = command.accounts;
    const Entity own{.attributes = attributes[kUser]};
    if (const Text usual = own.Value("DefaultAccount");
        !usual.empty() && std::ranges::count(accounts, absl::AsciiStrToLower(usual)) == 0)
      accounts.push_back(absl::AsciiStrToLower(usual));
    if (command.users.empty() || (accounts.empty() && own.Find("WCKeys+") == nullptr))
      return Invalid("Need name of user and Account= to add");
    for (const std::string& user : command.users) {
      for (const std::string& account : accounts) {
        for (const std::string& partition :
             command.partitions.empty() ? Words{""} : command.partitions)
          entities.push_back({kMember, user, account, partition, attributes[kMember]});
      }
    }
  } else {
    const EntityKind kind = command.noun == Noun::kQos ? kQos : kAccount;
    if (!command.users.empty() || !command.partitions.empty())
      return Invalid("users are added with `add user`");
    for (const std::string& name : kind == kQos ? command.qos : command.accounts)
      entities.push_back({.kind = kind, .name = name, .attributes = attributes[kind]});
    if (entities.empty())
      return Invalid("Need name of ", kind == kQos ? "QOS" : "account", " to add");
  }
  const EntityIndex known(listing.accounts);
  AccountEdit edit;
  for (Entity& entity : entities) {
    if (const Entity* there = known.Find(entity); there == nullptr || !there->through.empty())
      edit.changes.push_back({ChangeKind::kAdd, std::move(entity)});
  }
  for (const std::string& user : attributes[kUser].empty() ? Words() : command.users)
    edit.changes.push_back(
        {ChangeKind::kPut, {.kind = kUser, .name = user, .attributes = attributes[kUser]}});
  return edit;
}

// The entities of one kind that the command selects. A condition on a user also selects among their
// memberships, and the reverse.
absl::StatusOr<std::vector<Entity>> Selected(const ManagerCommand& command,
                                             const AccountListing& listing, EntityKind kind) {
  std::map<EntityKind, std::set<std::string>> names;
  std::map<EntityKind, std::vector<Entity>> found;
  for (const Entity& entity : listing.accounts.entities) {
    const bool of_user = entity.kind == kUser || entity.kind == kMember;
    if (entity.kind != kind && (!of_user || command.noun != Noun::kUser)) continue;
    WEFT_ASSIGN_OR_RETURN(const bool selected, command.Selects(entity));
    if (!selected) continue;
    names[entity.kind].insert(entity.name);
    found[entity.kind].push_back({entity.kind, entity.name, entity.account, entity.partition});
  }
  std::erase_if(found[kUser], [&](const Entity& user) {
    return !command.accounts.empty() && !names[kMember].contains(user.name);
  });
  std::erase_if(found[kMember], [&](const Entity& member) {
    return !command.conditions.empty() && !names[kUser].contains(member.name);
  });
  return found[kind];
}

absl::Status CheckConditions(const ManagerCommand& command) {
  const bool of_users = command.noun == Noun::kUser;
  if (!of_users && (!command.users.empty() || !command.partitions.empty() ||
                    (command.noun == Noun::kQos && !command.accounts.empty())))
    return Invalid("User=, Account= and Partition= select only users");
  for (const Setting& condition : command.conditions) {
    if (of_users && FindAccountKey(kUser, condition.key, true).ok()) continue;
    WEFT_RETURN_IF_ERROR(
        WithContext("Unknown condition", FindAccountKey(of_users                     ? kUser
                                                        : command.noun == Noun::kQos ? kQos
                                                                                     : kAccount,
                                                        condition.key, true)
                                             .status()));
  }
  const bool any = !command.users.empty() || !command.accounts.empty() || !command.qos.empty() ||
                   !command.conditions.empty() || !command.ids.empty();
  return any ? absl::OkStatus() : Invalid("Need a name or a condition");
}

}  // namespace

absl::StatusOr<AccountEdit> EditFor(const ManagerCommand& command, const AccountListing& listing) {
  if (command.noun == Noun::kCoordinator) return Coordinators(command);
  if (command.noun == Noun::kAssociation || command.noun == Noun::kTres ||
      command.noun > Noun::kUser)
    return Invalid("that entity can only be shown; change an account, a user or a QOS");
  WEFT_ASSIGN_OR_RETURN(Attributes attributes, SortSettings(command));
  if (command.verb == Verb::kModify && attributes.empty())
    return Invalid("You didn't give me anything to set");
  if (command.noun == Noun::kCluster) {  // The one cluster's settings are the root account's.
    if (command.verb == Verb::kDelete) return Invalid("the cluster cannot be deleted");
    return attributes.empty()
               ? AccountEdit()
               : AccountEdit{
                     {{ChangeKind::kModify,
                       {.name = std::string(kRootAccount), .attributes = attributes[kAccount]}}}};
  }
  if (command.verb == Verb::kAdd) return Addition(command, std::move(attributes), listing);

  WEFT_RETURN_IF_ERROR(CheckConditions(command));
  const bool modifies = command.verb == Verb::kModify;
  if (!modifies) {
    const bool whole_user = command.accounts.empty() && command.partitions.empty();
    attributes[command.noun == Noun::kQos       ? kQos
               : command.noun == Noun::kAccount ? kAccount
               : whole_user                     ? kUser
                                                : kMember];
  }
  AccountEdit edit;
  for (const auto& [kind, own] : attributes) {
    WEFT_ASSIGN_OR_RETURN(std::vector<Entity> entities, Selected(command, listing, kind));
    for (Entity& entity : entities) {
      entity.attributes = own;
      edit.changes.push_back(
          {modifies ? ChangeKind::kModify : ChangeKind::kRemove, std::move(entity)});
    }
  }
  if (edit.changes.empty())
    return absl::NotFoundError(modifies ? "Nothing modified" : "Nothing deleted");
  return edit;
}

}  // namespace weft
