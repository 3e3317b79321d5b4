#include "cli/slurm/sacctmgr/command.h"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/text.h"
#include "cli/options/options.h"
#include "cli/options/values.h"
#include "config/account_keys.h"

namespace weft {
namespace {

using Verb = ManagerCommand::Verb;
using Noun = ManagerCommand::Noun;

bool Means(Text word, Text name, size_t shortest = 1) {
  return Abbreviates(word, absl::StrCat(name, "s"), shortest);
}

template <typename T>
absl::StatusOr<T> Choose(Text word, std::initializer_list<std::pair<Text, T>> choices, Text what) {
  Words names;
  for (const auto& [name, meaning] : choices) {
    if (Means(word, name)) return meaning;
    names.emplace_back(name);
  }
  return Invalid(Quoted(word), " is not supported as ", what, DidYouMean(word, names));
}

Words& OwnNames(ManagerCommand& command) {
  if (command.noun == Noun::kUser || command.noun == Noun::kCoordinator) return command.users;
  if (command.noun == Noun::kResource || command.noun == Noun::kWcKey ||
      command.noun == Noun::kReservation || command.noun == Noun::kTres)
    return command.resources;
  return command.noun == Noun::kQos       ? command.qos
         : command.noun == Noun::kCluster ? command.clusters
                                          : command.accounts;
}

// Null if the key names no list of names.
Words* ListFor(Text key, ManagerCommand& command) {
  if (Means(key, "name")) return &OwnNames(command);
  if (Means(key, "account", 2) || Means(key, "acct", 4)) return &command.accounts;
  if (Means(key, "user", 3)) return &command.users;
  if (Means(key, "partition", 4)) return &command.partitions;
  if (Means(key, "cluster", 2)) return &command.clusters;
  if (Means(key, "id", 2) && command.verb != Verb::kAdd) return &command.ids;
  return nullptr;
}

bool TakeFlag(Text word, ManagerCommand& command) {
  for (const auto& [name, shortest, flag] :
       {std::tuple("withassociation", 5U, &command.with_associations),
        std::tuple("withcoordinator", 5U, &command.with_coordinators),
        std::tuple("withcluster", 6U, &command.with_associations),
        std::tuple("withsubaccount", 5U, &command.with_sub_accounts),
        std::tuple("withrawqoslevel", 5U, &command.with_raw_qos),
        std::tuple("withdeleted", 5U, &command.with_deleted),
        std::tuple("wolimit", 3U, &command.without_limits),
        std::tuple("woplimit", 4U, &command.without_parent_limits),
        std::tuple("wopinfo", 4U, &command.without_parent_info),
        std::tuple("onlydefault", 5U, &command.only_defaults),
        std::tuple("tree", 4U, &command.as_tree)}) {
    if (command.verb == Verb::kShow && Means(word, name, shortest)) return *flag = true;
  }
  return false;
}

}  // namespace

absl::StatusOr<bool> ManagerCommand::Selects(const Entity& entity) const {
  const bool of_user = entity.kind == EntityKind::kMember || entity.kind == EntityKind::kUser;
  bool selected = Allows(of_user                           ? users
                         : entity.kind == EntityKind::kQos ? qos
                                                           : accounts,
                         entity.name);
  if (entity.kind == EntityKind::kMember)
    selected &= Allows(accounts, entity.account) && Allows(partitions, entity.partition);
  if (entity.kind != EntityKind::kUser) selected &= Allows(ids, absl::StrCat(entity.id));
  for (const auto& [word, value] : conditions) {
    auto key = FindAccountKey(entity.kind, word, true);
    // A condition may be on a key of an association's account or user. Such a key is tested on that
    // entity, and skipped here.
    const bool elsewhere =
        noun != Noun::kQos &&
        std::ranges::any_of(
            std::array{EntityKind::kAccount, EntityKind::kMember, EntityKind::kUser},
            [name = Text(word)](EntityKind kind) { return FindAccountKey(kind, name, true).ok(); });
    // Only the associations of accounts have a parent.
    if (entity.kind == EntityKind::kMember && noun == Noun::kAssociation &&
        Means(word, "parent", 4))
      return false;
    if (!key.ok() && elsewhere) continue;
    WEFT_RETURN_IF_ERROR(WithContext("Unknown condition", key.status()));
    Entity wanted{entity.kind};
    WEFT_RETURN_IF_ERROR(SetAttribute(wanted, {std::string((*key)->name()), value}));
    const Text name = StoredKey(entity.kind, **key).name();
    const Words held = SplitList(entity.Value(name));
    const Words any_of = SplitList(wanted.Value(name));
    selected &= held == any_of || std::ranges::find_first_of(held, any_of) != held.end();
  }
  return selected;
}

absl::StatusOr<ManagerCommand> ParseManagerCommand(const Words& words) {
  if (words.size() < 2) return Invalid("give a command and an entity; see --help");
  ManagerCommand command;
  WEFT_ASSIGN_OR_RETURN(command.verb, Choose<Verb>(words[0],
                                                   {{"add", Verb::kAdd},
                                                    {"create", Verb::kAdd},
                                                    {"modify", Verb::kModify},
                                                    {"update", Verb::kModify},
                                                    {"delete", Verb::kDelete},
                                                    {"remove", Verb::kDelete},
                                                    {"list", Verb::kShow},
                                                    {"show", Verb::kShow}},
                                                   "a command"));
  WEFT_ASSIGN_OR_RETURN(command.noun, Choose<Noun>(words[1],
                                                   {{"account", Noun::kAccount},
                                                    {"association", Noun::kAssociation},
                                                    {"cluster", Noun::kCluster},
                                                    {"coordinator", Noun::kCoordinator},
                                                    {"qos", Noun::kQos},
                                                    {"tres", Noun::kTres},
                                                    {"user", Noun::kUser},
                                                    {"configuration", Noun::kConfiguration},
                                                    {"resource", Noun::kResource},
                                                    {"wckey", Noun::kWcKey},
                                                    {"problem", Noun::kProblem},
                                                    {"reservation", Noun::kReservation},
                                                    {"runawayjob", Noun::kRunawayJob},
                                                    {"instance", Noun::kInstance}},
                                                   "an entity"));
  if (command.noun >= Noun::kProblem && command.verb != Verb::kShow)
    return Invalid(Quoted(words[1]), " can only be shown");
  bool setting = command.verb == Verb::kAdd;
  for (const std::string& word : std::span(words).subspan(2)) {
    const size_t equals = word.find('=');
    if (absl::EqualsIgnoreCase(word, "where") || absl::EqualsIgnoreCase(word, "set")) {
      setting = command.verb == Verb::kAdd || absl::EqualsIgnoreCase(word, "set");
      continue;
    }
    if (equals == std::string::npos && TakeFlag(word, command)) continue;
    const std::string key = equals == std::string::npos ? "name" : word.substr(0, equals);
    std::string value = word.substr(equals + 1);
    // Quotes that have come through a script or ssh.
    if (value.size() > 1 && value.front() == value.back() &&
        absl::StrContains("\"'", value.front()))
      value = value.substr(1, value.size() - 2);
    if (Words* list = setting && command.verb != Verb::kAdd ? nullptr : ListFor(key, command)) {
      const Words names = SplitList(list == &command.users || list == &command.partitions ||
                                            command.noun == Noun::kReservation
                                        ? value
                                        : absl::AsciiStrToLower(value));
      list->insert(list->end(), names.begin(), names.end());
      if (names.empty()) list->emplace_back();
    } else if (command.verb == Verb::kShow && Means(key, "format", 2)) {
      absl::StrAppend(&command.format, value, ",");
    } else {
      (setting ? command.settings : command.conditions).push_back({key, value});
    }
  }
  if (!command.ids.empty() && command.noun != Noun::kAssociation && command.noun != Noun::kQos &&
      command.noun != Noun::kTres)
    return Invalid("Unknown condition: ID selects only associations, QOS and TRES");
  if (!command.settings.empty() && command.verb > Verb::kModify)
    return Invalid("only add and modify can set values");
  return command;
}

}  // namespace weft
