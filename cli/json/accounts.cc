#include "cli/json/accounts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/format/allowances.h"
#include "cli/format/node_text.h"
#include "cli/json/tres.h"
#include "cli/slurm/sacctmgr/listing.h"
#include "config/account_keys.h"

namespace weft {
namespace {

// Each limit's path in JSON, and its key in sacctmgr.
using LimitPath = std::pair<Text, Text>;
using LimitPaths = std::span<const LimitPath>;

constexpr auto kAssociationCounts =
    std::to_array<LimitPath>({{"max.jobs.per.count", "GrpJobs"},
                              {"max.jobs.per.accruing", "GrpJobsAccrue"},
                              {"max.jobs.per.submitted", "GrpSubmitJobs"},
                              {"max.jobs.per.wall_clock", "MaxWallDurationPerJob"},
                              {"max.jobs.active", "MaxJobs"},
                              {"max.jobs.accruing", "MaxJobsAccrue"},
                              {"max.jobs.total", "MaxSubmitJobs"},
                              {"max.per.account.wall_clock", "GrpWall"},
                              {"min.priority_threshold", "MinPrioThreshold"},
                              {"priority", "Priority"}});
constexpr auto kAssociationTres =
    std::to_array<LimitPath>({{"max.tres.total", "GrpTRES"},
                              {"max.tres.group.minutes", "GrpTRESMins"},
                              {"max.tres.group.active", "GrpTRESRunMins"},
                              {"max.tres.minutes.per.job", "MaxTRESMinsPerJob"},
                              {"max.tres.per.job", "MaxTRESPerJob"},
                              {"max.tres.per.node", "MaxTRESPerNode"}});
constexpr auto kQosCounts =
    std::to_array<LimitPath>({{"limits.max.active_jobs.accruing", "GrpJobsAccrue"},
                              {"limits.max.active_jobs.count", "GrpJobs"},
                              {"limits.max.jobs.active_jobs.per.account", "MaxJobsPerAccount"},
                              {"limits.max.jobs.active_jobs.per.user", "MaxJobsPerUser"},
                              {"limits.max.jobs.per.account", "MaxSubmitJobsPerAccount"},
                              {"limits.max.jobs.per.user", "MaxSubmitJobsPerUser"},
                              {"limits.max.wall_clock.per.qos", "GrpWall"},
                              {"limits.max.wall_clock.per.job", "MaxWallDurationPerJob"},
                              {"limits.max.accruing.per.account", "MaxJobsAccruePerAccount"},
                              {"limits.max.accruing.per.user", "MaxJobsAccruePerUser"},
                              {"limits.min.priority_threshold", "MinPrioThreshold"}});
constexpr auto kQosTres =
    std::to_array<LimitPath>({{"limits.max.tres.total", "GrpTRES"},
                              {"limits.max.tres.minutes.per.qos", "GrpTRESRunMins"},
                              {"limits.max.tres.minutes.per.job", "MaxTRESMinsPerJob"},
                              {"limits.max.tres.minutes.per.account", "MaxTRESRunMinsPerAccount"},
                              {"limits.max.tres.minutes.per.user", "MaxTRESRunMinsPerUser"},
                              {"limits.max.tres.per.account", "MaxTRESPerAccount"},
                              {"limits.max.tres.per.job", "MaxTRESPerJob"},
                              {"limits.max.tres.per.node", "MaxTRESPerNode"},
                              {"limits.max.tres.per.user", "MaxTRESPerUser"},
                              {"limits.min.tres.per.job", "MinTRESPerJob"}});

constexpr auto kQosCountsSince42 =
    std::to_array<LimitPath>({{"limits.max.jobs.count", "GrpSubmitJobs"}});
constexpr auto kQosTresSince42 =
    std::to_array<LimitPath>({{"limits.max.tres.minutes.total", "GrpTRESMins"}});
template <const auto& kPaths>
Text AllPaths() {
  static const std::string kAll = absl::StrJoin(
      kPaths, " ", [](std::string* text, const auto& each) { absl::StrAppend(text, each.first); });
  return kAll;
}

Text ValueAt(const Entity& entity, const LimitPaths& paths, Text path) {
  return entity.Value(std::ranges::find(paths, path, &std::pair<Text, Text>::first)->second);
}

// A count, or a time in minutes.
JsonNumber LimitAt(const Entity& entity, const LimitPaths& paths, Text path) {
  const Text value = ValueAt(entity, paths, path);
  if (value.empty()) return JsonNumber::Infinite();
  return absl::EndsWith(path, "wall_clock") || absl::StrContains(path, "wall_clock.")
             ? JsonNumber::Minutes(ParseTimeLimit(value).value_or(kUnlimited))
             : JsonNumber::Of(ParseCount(value, 0, UINT32_MAX).value_or(0));
}

std::vector<JsonTres> TresLimitAt(const Entity& entity, const LimitPaths& paths, Text path) {
  return JsonTresOf(ParseTresCounts(ValueAt(entity, paths, path)).value_or(TresValues()));
}

JsonFraction FactorOf(const Entity& entity, Text key, double otherwise) {
  double value = 0;
  return {absl::SimpleAtod(entity.Value(key), &value) ? value : otherwise};
}

// "DenyOnLimit" becomes "DENY_LIMIT", and so on.
Words QosFlagWords(const Entity& qos) {
  const QosFlags flags = FlagsOf(qos);
  return JsonFlags({{"PARTITION_MINIMUM_NODE", flags.lifts_min_nodes},
                    {"PARTITION_MAXIMUM_NODE", flags.lifts_max_nodes},
                    {"PARTITION_TIME_LIMIT", flags.lifts_time_limit},
                    {"ENFORCE_USAGE_THRESHOLD", flags.enforces_usage_threshold},
                    {"NO_RESERVE", flags.no_reserve},
                    {"REQUIRED_RESERVATION", flags.requires_reservation},
                    {"DENY_LIMIT", flags.deny_on_limit},
                    {"OVERRIDE_PARTITION_QOS", flags.over_partition_qos},
                    {"NO_DECAY", flags.no_decay},
                    {"USAGE_FACTOR_SAFE", flags.usage_factor_safe},
                    {"RELATIVE", flags.relative}});
}

Words PreemptModeWords(const Entity& qos) {
  Words modes = SplitList(absl::AsciiStrToUpper(qos.Value("PreemptMode")));
  std::erase_if(modes, [](const std::string& mode) { return mode == "CLUSTER" || mode == "OFF"; });
  return modes.empty() ? Words{"DISABLED"} : modes;
}

const std::string& AccountOf(const JsonAssociation& association) {
  return association.is_user() ? association.entity().account : association.entity().name;
}
std::string UserOf(const JsonAssociation& association) {
  return association.is_user() ? association.entity().name : "";
}

int64_t IdOf(const JsonAssociation& association) { return association.entity().id; }

bool IsDefault(const JsonAssociation& association) {
  const Entity* user =
      association.directory->written().Find({EntityKind::kUser, UserOf(association)});
  return user != nullptr && user->Value("DefaultAccount") == AccountOf(association);
}

int64_t RawShares(const JsonAssociation& association) {
  return ParseCount(association.entity().Value("Fairshare"))
      .value_or(INT32_MAX);  // Slurm's value for "parent".
}

struct JsonAssociationName {
  JsonAssociation of;

  static const JsonSchema& Schema() {
    using R = const JsonAssociationName&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonAssociationName>(
        "assoc_short", {
                           {"account", [](R r) { return AccountOf(r.of); }},
                           {"cluster", [](R r) { return r.of.directory->listing().cluster; }},
                           {"partition", [](R r) { return r.of.entity().partition; }},
                           {"user", [](R r) { return UserOf(r.of); }},
                           {"id", [](R r) { return IdOf(r.of); }},
                       });
    return kSchema;
  }

  static std::vector<JsonAssociationName> Of(const AccountDirectory& directory,
                                             const Entity& entity) {
    std::vector<JsonAssociationName> list;
    for (const ShareView* view : directory.AssociationsOf(entity))
      list.push_back({{&directory, view}});
    return list;
  }
};

// A user who coordinates an account, or the account that a user coordinates.
struct JsonCoordinator {
  std::string name;

  static const JsonSchema& Schema() {
    using R = const JsonCoordinator&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonCoordinator>(
        "coord", {{"name", [](R r) { return r.name; }}, {"direct", [](R) { return true; }}});
    return kSchema;
  }

  static std::vector<JsonCoordinator> Of(const AccountDirectory& directory, const Entity& entity) {
    std::vector<JsonCoordinator> list;
    for (const std::string& name : directory.CoordinationOf(entity)) list.push_back({name});
    return list;
  }
};

struct JsonWcKey {
  const JsonUser* user;
  std::string name;

  static const JsonSchema& Schema() {
    using R = const JsonWcKey&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonWcKey>(
        "wckey", {
                     {"cluster", [](R r) { return r.user->directory->listing().cluster; }},
                     {"name", [](R r) { return r.name; }},
                     {"user", [](R r) { return r.user->entity->name; }},
                     {"id", Absent<int>()},
                     {"accounting flags", Absent<Words>()},
                 });
    return kSchema;
  }

  static std::vector<JsonWcKey> Of(const JsonUser& user) {
    std::vector<JsonWcKey> list;
    for (const std::string& name : WcKeysOf(*user.entity)) list.push_back({&user, name});
    return list;
  }
};

template <typename Value>
struct JsonAmount {
  std::string name;
  Value value;

  static const JsonSchema& Schema() {
    using R = const JsonAmount&;
    static const JsonSchema kSchema =
        JsonSchema::Of<JsonAmount>(std::is_same_v<Value, double> ? "tres_usage" : "tres_amount",
                                   {
                                       {"name", [](R r) { return r.name; }},
                                       {"value", [](R r) { return r.value; }},
                                   });
    return kSchema;
  }

  static std::vector<JsonAmount> Of(const TresValues& values) {
    std::vector<JsonAmount> list;
    for (const auto& [name, amount] : values) {
      if constexpr (std::is_same_v<Value, double>) {
        list.push_back({name, amount});
      } else {
        list.push_back({name, JsonNumber::Of(static_cast<int64_t>(amount))});
      }
    }
    return list;
  }
};

// clang-format off
struct JsonShare {
  JsonAssociation of;

  JsonFraction IfShown(double value) const { return of.view->shows_usage ? JsonFraction{value} : JsonFraction(); }

  static const JsonSchema& Schema() {
    using R = const JsonShare&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonShare>("share", {
        {"id", [](R r) { return IdOf(r.of); }},
        {"cluster", [](R r) { return r.of.directory->listing().cluster; }},
        {"name", [](R r) { return r.of.entity().name; }},
        {"parent", [](R r) { return r.of.is_user() ? Text(r.of.entity().account) : r.of.entity().Value("Parent"); }},
        {"partition", [](R r) { return r.of.entity().partition; }},
        {"type", [](R r) { return Words{r.of.is_user() ? "USER" : "ASSOCIATION"}; }},
        {"shares", [](R r) { return r.of.view->depth == 0 ? JsonNumber() : JsonNumber::Of(RawShares(r.of)); }},
        {"shares_normalized", [](R r) { return JsonFraction{r.of.view->normal_shares}; }},
        {"usage", [](R r) { return static_cast<int64_t>(r.of.view->used.billed); }},
        {"usage_normalized", [](R r) { return r.IfShown(r.of.view->normal_usage); }},
        {"effective_usage", [](R r) { return r.of.view->effective_usage; }, 40, 41},
        {"fairshare.factor", [](R r) { return r.of.view->fair_share; }, 40, 41},
        {"fairshare.level", [](R r) { return r.of.view->level; }, 40, 41},
        {"effective_usage", [](R r) { return r.IfShown(r.of.view->effective_usage); }, 42},
        {"fairshare.factor", [](R r) { return r.IfShown(r.of.view->fair_share); }, 42},
        {"fairshare.level", [](R r) { return r.IfShown(r.of.view->level); }, 42},
        {"tres.run_seconds", [](R r) { return JsonAmount<JsonNumber>::Of(r.of.view->run_seconds); }},
        {"tres.group_minutes", [](R r) { return JsonAmount<JsonNumber>::Of(AllocationsOf(*r.of.view)); }},
        {"tres.usage", [](R r) { return JsonAmount<double>::Of(r.of.view->used.tres); }},
    });
    return kSchema;
  }
};
// clang-format on

}  // namespace

AccountDirectory::AccountDirectory(const AccountListing& listing)
    : listing_(listing), written_(listing.accounts) {
  const auto add_coordinator = [this](const std::string& user, const std::string& account) {
    coordination_[EntityKind::kAccount].emplace(account, user);
    coordination_[EntityKind::kUser].emplace(user, account);
  };
  bool users_coordinate = false;  // In the account whose users come next.
  for (const ShareView& view : listing.associations) {
    const bool is_user = view.entity.kind == EntityKind::kMember;
    associations_.insert(
        {{EntityKind::kAccount, is_user ? view.entity.account : view.entity.name}, &view});
    if (is_user) associations_.insert({{EntityKind::kUser, view.entity.name}, &view});
    if (!is_user) users_coordinate = view.entity.Value("Flags") == kUsersAreCoords;
    if (const Entity* member = is_user && users_coordinate ? written_.Find(view.entity) : nullptr;
        member != nullptr && member->through.empty())
      add_coordinator(member->name, member->account);
  }
  for (const Entity& user : listing.accounts.entities) {
    for (const std::string& account : SplitList(user.Value("Coordinator")))
      add_coordinator(user.name, account);
  }
}

std::vector<const ShareView*> AccountDirectory::AssociationsOf(const Entity& entity) const {
  std::vector<const ShareView*> views;
  for (auto [each, end] = associations_.equal_range({entity.kind, entity.name}); each != end;
       ++each)
    views.push_back(each->second);
  return views;
}

Words AccountDirectory::CoordinationOf(const Entity& entity) const {
  Words names;
  const auto pairs = coordination_.find(entity.kind);
  if (pairs == coordination_.end()) return names;
  for (auto each = pairs->second.lower_bound({entity.name, ""});
       each != pairs->second.end() && each->first == entity.name; ++each)
    names.push_back(each->second);
  return names;
}

std::string AccountDirectory::ParentOf(Text account) const {
  // An account's own association comes before those of its users.
  const auto own = associations_.lower_bound({EntityKind::kAccount, account});
  return own == associations_.end() || own->first.second != account
             ? ""
             : std::string(own->second->entity.Value("Parent"));
}

int64_t AccountDirectory::ParentIdOf(const ShareView& association) const {
  const Entity& entity = association.entity;
  const Text parent = entity.kind == EntityKind::kMember ? entity.account : entity.Value("Parent");
  const auto own = associations_.lower_bound({EntityKind::kAccount, parent});
  return own == associations_.end() || own->first.second != parent ? 0 : own->second->entity.id;
}

std::string AccountDirectory::LineageOf(const ShareView& association) const {
  const JsonAssociation record{this, &association};
  std::string lineage = record.is_user() ? absl::StrCat("/0-", UserOf(record), "/") : "/";
  for (std::string account = AccountOf(record); !account.empty() && account != kRootAccount;
       account = ParentOf(account))
    lineage.insert(0, "/" + account);
  return lineage;
}

// clang-format off
const JsonSchema& JsonAssociation::Schema() {
  using R = const JsonAssociation&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonAssociation>("assoc", {
      {"account", [](R r) { return AccountOf(r); }},
      {"cluster", [](R r) { return r.directory->listing().cluster; }},
      {"comment", [](R r) { return r.entity().Value("Comment"); }},
      {"default.qos", [](R r) { return r.entity().Value("DefaultQOS"); }},
      {"id", [](R r) { return JsonAssociationName{r}; }, 40, 40},
      {"id", [](R r) { return IdOf(r); }, 41},
      {"is_default", [](R r) { return IsDefault(r); }},
      {"lineage", [](R r) { return r.directory->LineageOf(*r.view); }},
      {"parent_account", [](R r) { return r.entity().Value("Parent"); }},
      {"partition", [](R r) { return r.entity().partition; }},
      {"qos", [](R r) { return SplitList(r.entity().Value("QOS")); }},
      {"shares_raw", [](R r) { return RawShares(r); }},
      {"user", [](R r) { return UserOf(r); }},
      {AllPaths<kAssociationCounts>(), [](R r, Text path) { return LimitAt(r.entity(), kAssociationCounts, path); }},
      {AllPaths<kAssociationTres>(), [](R r, Text path) { return TresLimitAt(r.entity(), kAssociationTres, path); }},
      {"max.tres.minutes.total", Absent<std::vector<JsonTres>>()},
      {"accounting flags", Absent<Words>()},
  });
  return kSchema;
}

const JsonSchema& JsonShares::Schema() {
  using R = const JsonShares&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonShares>("shares", {
      {"shares", [](R r) {
         std::vector<JsonShare> shares;
         shares.reserve(r.associations.size());
         for (const JsonAssociation& each : r.associations) shares.push_back({each});
         return shares;
       }},
      {"total_shares", Absent<int>()},
  });
  return kSchema;
}

template <>
const JsonSchema& JsonAccount::Schema() {
  using R = const JsonAccount&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonAccount>("account", {
      {"associations", [](R r) { return JsonAssociationName::Of(*r.directory, *r.entity); }},
      {"coordinators", [](R r) { return JsonCoordinator::Of(*r.directory, *r.entity); }},
      {"description", [](R r) { return ShownValue(*r.entity, "Description"); }},
      {"name", [](R r) { return r.entity->name; }},
      {"organization", [](R r) { return ShownValue(*r.entity, "Organization"); }},
      {"flags", [](R r) { return SplitList(r.entity->Value("Flags")); }},
  });
  return kSchema;
}

template <>
const JsonSchema& JsonUser::Schema() {
  using R = const JsonUser&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonUser>("user", {
      {"administrator_level", [](R r) { return Words{ShownValue(*r.entity, "AdminLevel")}; }},
      {"associations", [](R r) { return JsonAssociationName::Of(*r.directory, *r.entity); }},
      {"coordinators", [](R r) { return JsonCoordinator::Of(*r.directory, *r.entity); }},
      {"default.account", [](R r) { return r.entity->Value("DefaultAccount"); }},
      {"default.wckey", [](R r) { return r.entity->Value("DefaultWCKey"); }},
      {"name", [](R r) { return r.entity->name; }},
      {"wckeys", [](R r) { return JsonWcKey::Of(r); }},
      {"old_name", Absent<Text>()},
      {"default.qos", Absent<int>(), 44},
      {"flags", Absent<Words>()},
  });
  return kSchema;
}

template <>
const JsonSchema& JsonQos::Schema() {
  using R = const JsonQos&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonQos>("qos", {
      {"description", [](R r) { return ShownValue(*r.entity, "Description"); }},
      {"flags", [](R r) { return QosFlagWords(*r.entity); }},
      {"id", [](R r) { return r.entity->id; }},
      {"limits.factor", [](R r) { return FactorOf(*r.entity, "LimitFactor", INFINITY); }},
      {"limits.grace_time", [](R r) { return ParseExactTime(r.entity->Value("GraceTime")).value_or(Duration()).count(); }},
      {"name", [](R r) { return r.entity->name; }},
      {"preempt.exempt_time", [](R r) { return JsonNumber::Limit(ParseExactTime(r.entity->Value("PreemptExemptTime")).value_or(Duration()).count()); }},
      {"preempt.list", [](R r) { return SplitList(r.entity->Value("Preempt")); }},
      {"preempt.mode", [](R r) { return PreemptModeWords(*r.entity); }},
      {"priority", [](R r) { return JsonNumber::Of(ParseCount(r.entity->Value("Priority"), 0, UINT32_MAX).value_or(0)); }},
      {"usage_factor", [](R r) { return FactorOf(*r.entity, "UsageFactor", 1); }},
      {"usage_threshold", [](R r) { return FactorOf(*r.entity, "UsageThreshold", INFINITY); }},
      {AllPaths<kQosCounts>(), [](R r, Text path) { return LimitAt(*r.entity, kQosCounts, path); }},
      {AllPaths<kQosTres>(), [](R r, Text path) { return TresLimitAt(*r.entity, kQosTres, path); }},
      {AllPaths<kQosCountsSince42>(), [](R r, Text path) { return LimitAt(*r.entity, kQosCountsSince42, path); }, 42},
      {AllPaths<kQosTresSince42>(), [](R r, Text path) { return TresLimitAt(*r.entity, kQosTresSince42, path); }, 42},
  });
  return kSchema;
}

const JsonSchema& JsonCluster::Schema() {
  using R = const JsonCluster&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonCluster>("cluster", {
      {"name associations.root.cluster", [](R r) { return r.cluster->header.name; }},
      {"associations.root.account", [](R) { return kRootAccount; }},
      {"associations.root.id", [](R) { return 1; }},
      {"controller.host", [](R r) { return r.cluster->controller_host; }},
      {"nodes", [](R r) { return HostListOf(AllNodesOf(*r.cluster)); }},
      {"tres", [](R r) { return JsonTresOf(ClusterTres(*r.cluster), r.cluster->header); }},
      {"associations.root.partition associations.root.user select_plugin", Absent<Text>()},
      {"controller.port rpc_version", Absent<int>()},
      {"flags", Absent<Words>()},
  });
  return kSchema;
}
// clang-format on

}  // namespace weft
