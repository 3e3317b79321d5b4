#include "config/build_tree.h"

#include <algorithm>
#include <array>
#include <deque>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "config/account_keys.h"

namespace weft {
namespace {

using enum EntityKind;

Accounts BuiltIn() {
  const std::string root(kRootAccount);
  return {{{.kind = kAccount, .name = root},
           {kMember, root, root},
           {.kind = kUser, .name = root, .attributes = {{"AdminLevel", "Administrator"}}},
           {.kind = kQos, .name = std::string(kNormalQos)}}};
}

// Lays the file over the built-in entities, and the stored entities over both. A member who joined
// through Users=ALL or a Unix group inherits the keys of that open membership.
Accounts Merge(const Accounts& declared, const Accounts& stored) {
  Accounts merged;
  std::map<std::tuple<EntityKind, std::string, std::string, std::string>, size_t> positions;
  const Accounts built_in = BuiltIn();
  for (const Accounts* layer : {&built_in, &declared, &stored}) {
    for (Entity entity : layer->entities) {
      const auto open_membership =
          positions.find({kMember, entity.through, entity.account, entity.partition});
      if (open_membership != positions.end()) {
        for (const Attribute& attribute : merged.entities[open_membership->second].attributes) {
          if (!attribute.origin.empty() || entity.Find(attribute.key) == nullptr)
            entity.Set(attribute);
        }
      } else if (!entity.through.empty() ||
                 (entity.amends && !positions.contains(entity.Identity()))) {
        continue;
      }
      const auto [position, is_new] =
          positions.try_emplace(entity.Identity(), merged.entities.size());
      if (is_new) {
        merged.entities.push_back(std::move(entity));
        continue;
      }
      Entity& known = merged.entities[position->second];
      if (known.origin.empty()) known.origin = entity.origin;
      for (const Attribute& attribute : entity.attributes) {
        const Attribute* earlier = known.Find(attribute.key);
        if (entity.through.empty() && (earlier == nullptr || earlier->origin.empty()))
          known.Set(attribute);
      }
    }
  }
  return merged;
}

// Associations and QOS are numbered apart, each from 1.
void NumberEntities(std::vector<Entity> known, Accounts& merged) {
  const Accounts numbered{known};
  const EntityIndex index(numbered);
  const auto qos_count = static_cast<uint32_t>(std::ranges::count(known, kQos, &Entity::kind));
  std::array last = {static_cast<uint32_t>(known.size()) - qos_count, qos_count};
  for (Entity& entity : merged.entities) {
    entity.id = 0;
    if (entity.kind == kUser || entity.StandsForMany()) continue;
    const Entity* earlier = index.Find(entity);
    entity.id = earlier != nullptr ? earlier->id : ++last.at(entity.kind == kQos ? 1 : 0);
    if (earlier != nullptr) continue;
    known.emplace_back(Entity{entity.kind, entity.name, entity.account, entity.partition}).id =
        entity.id;
  }
  merged.ids = std::move(known);
}

template <typename... Parts>
absl::Status Fault(const Entity& entity, Text key, const Parts&... parts) {
  const Attribute* attribute = entity.Find(key);
  const std::string& origin = attribute == nullptr ? entity.origin : attribute->origin;
  return Invalid(origin, origin.empty() ? "" : ": ", entity.Label(), ": ", parts...);
}

uint32_t CountOr(Text text, uint32_t otherwise) {
  return ParseCount(text, 0, UINT32_MAX).value_or(otherwise);
}

std::optional<uint32_t> MinPlannedPriorityOf(const Entity& entity,
                                             std::optional<uint32_t> otherwise) {
  const Text text = entity.Value("MinPrioThreshold");
  return text.empty() ? otherwise : CountOr(text, 0);
}

double FactorOr(Text text, double otherwise) {
  double factor = 0;
  return absl::SimpleAtod(text, &factor) ? factor : otherwise;
}

class Builder {
 public:
  explicit Builder(Accounts merged) { tree_.merged = std::move(merged); }

  absl::StatusOr<AccountTree> Build() && {
    for (const Entity* entity : OfKind(kQos)) AddQos(*entity);
    for (const Entity* entity : OfKind(kQos)) WEFT_RETURN_IF_ERROR(LinkQos(*entity));
    WEFT_RETURN_IF_ERROR(RankQos());
    WEFT_RETURN_IF_ERROR(AddAccounts());
    for (const Entity* entity : OfKind(kMember)) WEFT_RETURN_IF_ERROR(AddMember(*entity));
    for (const Entity* entity : OfKind(kUser)) WEFT_RETURN_IF_ERROR(AddUser(*entity));

    std::ranges::stable_sort(tree_.open_memberships, {},
                             [](const Entity& each) { return each.name == kEveryone; });
    return std::move(tree_);
  }

 private:
  std::vector<const Entity*> OfKind(EntityKind kind) const {
    std::vector<const Entity*> found;
    for (const Entity& entity : tree_.merged.entities) {
      if (entity.kind == kind) found.push_back(&entity);
    }
    return found;
  }

  absl::Status Missing(const Entity& entity, Text key, EntityKind kind, Text name) const {
    std::vector<std::string> names;
    for (const Entity* each : OfKind(kind)) names.push_back(each->name);
    return Fault(entity, key, kind == kQos ? "the QOS " : "the account ", Quoted(name),
                 " doesn't exist", DidYouMean(name, names));
  }

  void AddQos(const Entity& entity) {
    const PreemptWords words =
        ParsePreemptMode(entity.Value("PreemptMode")).value_or(PreemptWords());
    Qos qos{.name = entity.name,
            .priority = CountOr(entity.Value("Priority"), 0),
            .flags = FlagsOf(entity),
            .usage_factor = FactorOr(entity.Value("UsageFactor"), 1),
            .limit_factor = FactorOr(entity.Value("LimitFactor"), 1),
            .usage_threshold = FactorOr(entity.Value("UsageThreshold"), 0),
            .min_planned_priority = MinPlannedPriorityOf(entity, std::nullopt),
            .limits = LimitsOf(entity),
            .preempt_mode = words.mode,
            .preempts_within = words.within,
            .preempts_by_priority = words.by_priority,
            .grace_time = ParseExactTime(entity.Value("GraceTime")).value_or(Duration()),
            .id = entity.id};
    if (qos.limit_factor == 0) qos.limit_factor = 1;  // As in Slurm, zero turns it off.
    if (const auto exempt = ParseExactTime(entity.Value("PreemptExemptTime")); exempt.ok())
      qos.exempt_time = *exempt;
    tree_.highest_qos_priority = std::max(tree_.highest_qos_priority, qos.priority);
    tree_.qos.push_back(std::move(qos));
  }

  absl::Status LinkQos(const Entity& entity) {
    for (const std::string& name : SplitList(entity.Value("Preempt"))) {
      if (tree_.FindQos(name) == kNoHolder) return Missing(entity, "Preempt", kQos, name);
      tree_.qos[tree_.FindQos(entity.name)].preempts.push_back(tree_.FindQos(name));
    }
    return absl::OkStatus();
  }

  // Sets each Qos::depth, and fails if the QOS preempt each other in a loop.
  absl::Status RankQos() {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Qos& qos : tree_.qos) {
        for (const HolderIndex victim : qos.preempts) {
          if (tree_.qos[victim].depth > qos.depth) continue;
          tree_.qos[victim].depth = qos.depth + 1;
          changed = true;
          if (qos.depth > tree_.qos.size())
            return Fault(*OfKind(kQos)[tree_.FindQos(qos.name)], "Preempt", "preempting ",
                         tree_.qos[victim].name,
                         " is part of a loop of QOS that preempt each other, or leads from one");
        }
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Association> Inherit(const Entity& entity, HolderIndex parent) const {
    const Association top{.qos = {std::string(kNormalQos)}};
    const Association& above = parent == kNoHolder ? top : tree_.associations[parent];
    Association made{
        .account = entity.kind == kAccount ? entity.name : entity.account,
        .user = entity.kind == kAccount ? "" : entity.name,
        .partition = entity.partition,
        .through = entity.through,
        .parent = parent,
        .shares = CountOr(entity.Value("Fairshare"), 1),
        .shares_of_parent = entity.Value("Fairshare") == "parent" && parent != kNoHolder,
        .priority = CountOr(entity.Value("Priority"), above.priority),
        .min_planned_priority = MinPlannedPriorityOf(entity, above.min_planned_priority),
        .qos = above.qos,
        .default_qos = std::string(entity.Value("DefaultQOS")),
        .users_coordinate = above.users_coordinate || entity.Value("Flags") == kUsersAreCoords,
        .limits = LimitsOf(entity),
        .id = entity.id};
    for (const Limit& limit : above.limits) {
      const auto same = [&limit](const Limit& own) { return own.SameKind(limit); };
      if (limit.scope != Scope::kGroup && std::ranges::none_of(made.limits, same))
        made.limits.push_back(limit);
    }
    const Text list = entity.Value("QOS");
    if (!list.empty() && list[0] != '+' && list[0] != '-') made.qos.clear();
    for (const std::string& item : SplitList(list)) {
      const std::string name = item.substr(item.find_first_not_of("+-"));
      if (tree_.FindQos(name) == kNoHolder) return Missing(entity, "QOS", kQos, name);
      made.qos.erase(name);
      if (item[0] != '-') made.qos.insert(name);
    }
    if (!made.default_qos.empty() && !made.qos.contains(made.default_qos))
      return Fault(entity, "DefaultQOS", "DefaultQOS=", made.default_qos,
                   " is not among its QOS, which are ", absl::StrJoin(made.qos, ","));
    if (made.default_qos.empty() && made.qos.contains(above.default_qos))
      made.default_qos = above.default_qos;
    return made;
  }

  HolderIndex Add(Association association) {
    const auto index = static_cast<HolderIndex>(tree_.associations.size());
    if (association.parent != kNoHolder)
      tree_.associations[association.parent].children.push_back(index);
    tree_.highest_priority = std::max(tree_.highest_priority, association.priority);
    tree_.associations.push_back(std::move(association));
    return index;
  }

  absl::Status AddAccounts() {
    constexpr size_t kDeepest = 64;
    const std::vector<const Entity*> all = OfKind(kAccount);
    if (all.front()->Find("Parent") != nullptr)
      return Fault(*all.front(), "Parent", "the root account cannot have a parent");
    std::map<Text, std::vector<const Entity*>> below;
    for (const Entity* entity : std::span(all).subspan(1))
      below[entity->Find("Parent") == nullptr ? kRootAccount : entity->Value("Parent")].push_back(
          entity);
    std::deque<std::tuple<const Entity*, HolderIndex, size_t>> open = {{all.front(), kNoHolder, 0}};
    for (; !open.empty(); open.pop_front()) {
      const auto [entity, parent, depth] = open.front();
      if (depth > kDeepest) return Fault(*entity, "Parent", "accounts nest deeper than ", kDeepest);
      WEFT_ASSIGN_OR_RETURN(Association association, Inherit(*entity, parent));
      const HolderIndex index = tree_.accounts[entity->name] = Add(std::move(association));
      for (const Entity* child : below[entity->name]) open.emplace_back(child, index, depth + 1);
    }
    const Entity* stray = nullptr;
    for (const Entity* entity : all) {
      if (tree_.accounts.contains(entity->name)) continue;
      stray = entity;
      if (std::ranges::find(all, entity->Value("Parent"), &Entity::name) == all.end())
        return Missing(*entity, "Parent", kAccount, entity->Value("Parent"));
    }
    return stray == nullptr ? absl::OkStatus() : Fault(*stray, "Parent", "its parents form a loop");
  }

  absl::Status AddMember(const Entity& entity) {
    const HolderIndex parent = tree_.FindAccount(entity.account);
    if (parent == kNoHolder) return Missing(entity, "", kAccount, entity.account);
    WEFT_ASSIGN_OR_RETURN(Association association, Inherit(entity, parent));
    if (entity.StandsForMany()) {
      tree_.highest_priority = std::max(tree_.highest_priority, association.priority);
      tree_.open_memberships.push_back(entity);
    } else {
      UserRecord& user = tree_.users[entity.name];
      // Such a right would outlast the user's membership of the group that it came through.
      if (association.users_coordinate && entity.through.empty())
        user.coordinates.push_back(entity.account);
      user.associations.push_back(Add(std::move(association)));
    }
    return absl::OkStatus();
  }

  absl::Status AddUser(const Entity& entity) {
    UserRecord& user = tree_.users[entity.name];
    user.default_account = std::string(entity.Value("DefaultAccount"));
    user.default_wckey = std::string(entity.Value("DefaultWCKey"));
    if (const Text level = entity.Value("AdminLevel"); !level.empty())
      user.level = level == "Operator" ? AdminLevel::kOperator : AdminLevel::kAdministrator;
    for (std::string& account : SplitList(entity.Value("Coordinator"))) {
      if (!tree_.accounts.contains(account))
        return Missing(entity, "Coordinator", kAccount, account);
      user.coordinates.push_back(std::move(account));
    }
    const auto in_default = [&](HolderIndex index) {
      return tree_.associations[index].account == user.default_account;
    };
    if (user.default_account.empty() || std::ranges::any_of(user.associations, in_default) ||
        std::ranges::count(tree_.open_memberships, user.default_account, &Entity::account) > 0)
      return absl::OkStatus();
    // A default account that sacctmgr set is dropped with the membership. One in the file is an
    // error.
    const std::string lapsed = std::exchange(user.default_account, "");
    return entity.Find("DefaultAccount")->origin.empty()
               ? absl::OkStatus()
               : Fault(entity, "DefaultAccount", "DefaultAccount=", lapsed,
                       " is not one of their accounts");
  }

  AccountTree tree_;
};

}  // namespace

absl::StatusOr<AccountTree> BuildTree(const Accounts& declared, const Accounts& stored) {
  Accounts merged = Merge(declared, stored);
  NumberEntities(stored.ids, merged);
  return Builder(std::move(merged)).Build();
}

std::vector<std::string> YieldToFile(const Accounts& declared, Accounts& stored) {
  const EntityIndex file(declared);
  std::vector<std::string> notices;
  const Accounts built_in = BuiltIn();
  std::erase_if(stored.entities, [&](const Entity& entity) {
    const bool gone = entity.amends && file.Find(entity) == nullptr &&
                      EntityIndex(built_in).Find(entity) == nullptr;
    if (gone && !entity.attributes.empty())
      notices.push_back("warning: the settings made with sacctmgr are removed along with the " +
                        entity.Label());
    return gone;
  });
  for (Entity& entity : stored.entities) {
    const Entity* theirs = file.Find(entity);
    if (theirs == nullptr) continue;
    entity.amends = true;
    entity.through.clear();
    for (const Attribute& attribute : theirs->attributes) {
      const Text ours = entity.Value(attribute.key);
      if (!ours.empty() && ours != attribute.value)
        notices.push_back(absl::StrCat("warning: ", attribute.origin,
                                       " replaces what sacctmgr set for ", entity.Label(), ": ",
                                       attribute.key, "=", ours));
      entity.Set({attribute.key});
    }
  }
  return notices;
}

EntityIndex::EntityIndex(const Accounts& accounts) {
  for (const Entity& entity : accounts.entities) entities_.emplace(entity.Identity(), &entity);
}

const Entity* EntityIndex::Find(const Entity& like) const {
  const auto found = entities_.find(like.Identity());
  return found == entities_.end() ? nullptr : found->second;
}

}  // namespace weft
