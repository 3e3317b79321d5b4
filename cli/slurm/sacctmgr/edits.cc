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

using Verb = Sentence::Verb;
using Noun = Sentence::Noun;
using enum EntityKind;

using Attributes = std::map<EntityKind, std::vector<Attribute>>;

// Each setting goes to the first of the kinds that has the key.
absl::StatusOr<Attributes> SortSettings(const Sentence& sentence) {
  const std::vector<EntityKind> kinds =
      sentence.noun == Noun::kUser ? std::vector{kMember, kUser}
                                   : std::vector{sentence.noun == Noun::kQos ? kQos : kAccount};
  Attributes attributes;
  for (const auto& [word, value] : sentence.settings) {
    if (absl::EqualsIgnoreCase(word, kRawUsageKey)) {
      attributes[kinds.front()].push_back({std::string(kRawUsageKey), value});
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
    attributes[kind].push_back({absl::StrCat(key->name(), word.substr(bare)), value});
  }
  return attributes;
}

absl::StatusOr<AccountEdit> Coordinators(const Sentence& sentence) {
  if (sentence.verb == Verb::kModify || sentence.users.empty() || sentence.accounts.empty() ||
      !sentence.settings.empty() || !sentence.conditions.empty())
    return Invalid("a coordinator is added or deleted with Names= and Accounts=");
  AccountEdit edit;
  const Attribute accounts{sentence.verb == Verb::kAdd ? "Coordinator+" : "Coordinator-",
                           absl::StrJoin(sentence.accounts, ",")};
  for (const std::string& user : sentence.users)
    edit.changes.push_back(
        {ChangeKind::kModify, {.kind = kUser, .name = user, .attributes = {accounts}}});
  return edit;
}

absl::StatusOr<AccountEdit> Addition(const Sentence& sentence, Attributes attributes,
                                     const AccountListing& listing) {
  std::vector<Entity> entities;
  if (sentence.noun == Noun::kUser) {
    Words accounts = sentence.accounts;
    const Entity own{.attributes = attributes[kUser]};
    if (const Text usual = own.Value("DefaultAccount");
        !usual.empty() && std::ranges::count(accounts, absl::AsciiStrToLower(usual)) == 0)
      accounts.push_back(absl::AsciiStrToLower(usual));
    if (sentence.users.empty() || accounts.empty())
      return Invalid("Need name of user and Account= to add");
    for (const std::string& user : sentence.users) {
      for (const std::string& account : accounts) {
        for (const std::string& partition :
             sentence.partitions.empty() ? Words{""} : sentence.partitions)
          entities.push_back({kMember, user, account, partition, attributes[kMember]});
      }
    }
  } else {
    const EntityKind kind = sentence.noun == Noun::kQos ? kQos : kAccount;
    if (!sentence.users.empty() || !sentence.partitions.empty())
      return Invalid("users are added with `add user`");
    for (const std::string& name : kind == kQos ? sentence.qos : sentence.accounts)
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
  for (const std::string& user : attributes[kUser].empty() ? Words() : sentence.users)
    edit.changes.push_back(
        {ChangeKind::kPut, {.kind = kUser, .name = user, .attributes = attributes[kUser]}});
  return edit;
}

// The entities of one kind that the sentence is about. A user and their members go together.
absl::StatusOr<std::vector<Entity>> Selected(const Sentence& sentence,
                                             const AccountListing& listing, EntityKind kind) {
  std::map<EntityKind, std::set<std::string>> names;
  std::map<EntityKind, std::vector<Entity>> found;
  for (const Entity& entity : listing.accounts.entities) {
    const bool of_user = entity.kind == kUser || entity.kind == kMember;
    if (entity.kind != kind && (!of_user || sentence.noun != Noun::kUser)) continue;
    WEFT_ASSIGN_OR_RETURN(const bool selected, sentence.Selects(entity));
    if (!selected) continue;
    names[entity.kind].insert(entity.name);
    found[entity.kind].push_back({entity.kind, entity.name, entity.account, entity.partition});
  }
  std::erase_if(found[kUser], [&](const Entity& user) {
    return !sentence.accounts.empty() && !names[kMember].contains(user.name);
  });
  std::erase_if(found[kMember], [&](const Entity& member) {
    return !sentence.conditions.empty() && !names[kUser].contains(member.name);
  });
  return found[kind];
}

absl::Status CheckConditions(const Sentence& sentence) {
  const bool of_users = sentence.noun == Noun::kUser;
  if (!of_users && (!sentence.users.empty() || !sentence.partitions.empty() ||
                    (sentence.noun == Noun::kQos && !sentence.accounts.empty())))
    return Invalid("only a user is chosen by User=, Account= or Partition=");
  for (const Setting& condition : sentence.conditions) {
    if (of_users && FindAccountKey(kUser, condition.key, true).ok()) continue;
    WEFT_RETURN_IF_ERROR(
        WithContext("Unknown condition", FindAccountKey(of_users                      ? kUser
                                                        : sentence.noun == Noun::kQos ? kQos
                                                                                      : kAccount,
                                                        condition.key, true)
                                             .status()));
  }
  const bool any = !sentence.users.empty() || !sentence.accounts.empty() || !sentence.qos.empty() ||
                   !sentence.conditions.empty();
  return any ? absl::OkStatus() : Invalid("Need a name or a condition");
}

}  // namespace

absl::StatusOr<AccountEdit> EditFor(const Sentence& sentence, const AccountListing& listing) {
  if (sentence.noun == Noun::kCoordinator) return Coordinators(sentence);
  if (sentence.noun == Noun::kAssociation || sentence.noun == Noun::kTres)
    return Invalid("that can only be shown; change an account, a user or a QOS");
  WEFT_ASSIGN_OR_RETURN(Attributes attributes, SortSettings(sentence));
  if (sentence.verb == Verb::kModify && attributes.empty())
    return Invalid("You didn't give me anything to set");
  if (sentence.noun == Noun::kCluster) {  // There is one, and its settings are the root account's.
    if (sentence.verb == Verb::kDelete) return Invalid("the cluster cannot be deleted");
    return attributes.empty()
               ? AccountEdit()
               : AccountEdit{
                     {{ChangeKind::kModify,
                       {.name = std::string(kRootAccount), .attributes = attributes[kAccount]}}}};
  }
  if (sentence.verb == Verb::kAdd) return Addition(sentence, std::move(attributes), listing);

  WEFT_RETURN_IF_ERROR(CheckConditions(sentence));
  const bool modifies = sentence.verb == Verb::kModify;
  if (!modifies) {
    const bool whole_user = sentence.accounts.empty() && sentence.partitions.empty();
    attributes[sentence.noun == Noun::kQos       ? kQos
               : sentence.noun == Noun::kAccount ? kAccount
               : whole_user                      ? kUser
                                                 : kMember];
  }
  AccountEdit edit;
  for (const auto& [kind, own] : attributes) {
    WEFT_ASSIGN_OR_RETURN(std::vector<Entity> entities, Selected(sentence, listing, kind));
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
