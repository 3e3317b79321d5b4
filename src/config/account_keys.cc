#include "config/account_keys.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "config/keys/key_table.h"

namespace weft {
namespace {

using enum ValueType;

constexpr std::pair<Scope, Measure> kGroupJobs{Scope::kGroup, Measure::kJobs};
constexpr std::pair<Scope, Measure> kGroupTres{Scope::kGroup, Measure::kTres};
constexpr std::pair<Scope, Measure> kGroupMinutes{Scope::kGroup, Measure::kTresMinutes};
constexpr std::pair<Scope, Measure> kGroupRunMinutes{Scope::kGroup, Measure::kTresRunMinutes};
constexpr std::pair<Scope, Measure> kJobTres{Scope::kJob, Measure::kTres};
constexpr std::pair<Scope, Measure> kJobMinutes{Scope::kJob, Measure::kTresMinutes};
constexpr std::pair<Scope, Measure> kUserTres{Scope::kUser, Measure::kTres};
constexpr std::pair<Scope, Measure> kFloor{Scope::kJobFloor, Measure::kTres};

// clang-format off
constexpr auto kAccountKeys = std::to_array<AccountKey>({
    {"Description", "AQ", kText, "Descr", 20},
    {"Organization", "A", kText, "Org", 20},
    {"Comment", "AM", kText, "Comment", 20},
    {"Parent ParentName", "A", kName, "ParentName", 10},
    {"Fairshare Share Shares", "AM", kShares, "Share", 9},
    {"Priority", "AMQ", kCount, "Priority", 10},
    {"QOS QosLevel", "AM", kNames, "QOS", 20},
    {"DefaultQOS DefQOS", "AM", kName, "Def QOS", 9},
    {"DefaultAccount", "U", kName, "Def Acct", 10},
    {"DefaultWCKey", "U", kText, "Def WCKey", 9},
    {"WCKeys WCKey", "U", kNames, "WCKeys", 20},
    {"AdminLevel", "U", kAdminLevel, "Admin", 9},
    {"Coordinator Coordinators", "U", kNames, "Coord Accounts", 20},
    {"Flags", "Q", kQosFlags, "Flags", 40},
    {"Flags", "A", kAccountFlags, "Flags", 20},
    {"Preempt", "Q", kNames, "Preempt", 10},
    {"PreemptMode", "Q", kPreemptMode, "PreemptMode", 11},
    {"PreemptExemptTime", "Q", kWall, "PreemptExemptTime", 19},
    {"GraceTime", "Q", kSeconds, "GraceTime", 10},
    {"UsageFactor", "Q", kFactor, "UsageFactor", 11},

    {"GrpJobs", "AMQ", kCount, "GrpJobs", 7, kGroupJobs},
    {"GrpSubmitJobs GrpSubmit", "AMQ", kCount, "GrpSubmit", 9, {{Scope::kGroup, Measure::kSubmitted}}},
    {"GrpWall", "AMQ", kWall, "GrpWall", 11, {{Scope::kGroup, Measure::kWall}}},
    {"GrpTRES", "AMQ", kTres, "GrpTRES", 13, kGroupTres},
    {"GrpTRESMins", "AMQ", kTres, "GrpTRESMins", 13, kGroupMinutes},
    {"GrpTRESRunMins", "AMQ", kTres, "GrpTRESRunMins", 13, kGroupRunMinutes},
    {"MaxWallDurationPerJob MaxWall", "AMQ", kWall, "MaxWall", 11, {{Scope::kJob, Measure::kWall}}},
    {"MaxTRESPerJob MaxTRES", "AMQ", kTres, "MaxTRES", 13, kJobTres},
    {"MaxTRESPerNode MaxTRESPN", "AMQ", kTres, "MaxTRESPerNode", 14, {{Scope::kNode, Measure::kTres}}},
    {"MaxTRESMinsPerJob MaxTRESMins", "AMQ", kTres, "MaxTRESMins", 13, kJobMinutes},
    {"MinTRESPerJob MinTRES", "Q", kTres, "MinTRES", 13, kFloor},
    {"MaxJobs", "AM", kCount, "MaxJobs", 7, {{Scope::kUser, Measure::kJobs}}},
    {"MaxSubmitJobs MaxSubmit", "AM", kCount, "MaxSubmit", 9, {{Scope::kUser, Measure::kSubmitted}}},
    {"MaxJobsPerUser MaxJobsPU MaxJobs", "Q", kCount, "MaxJobsPU", 9, {{Scope::kUser, Measure::kJobs}}},
    {"MaxSubmitJobsPerUser MaxSubmitJobsPU MaxSubmitPU MaxSubmitJobs MaxSubmit", "Q", kCount, "MaxSubmitPU", 11, {{Scope::kUser, Measure::kSubmitted}}},
    {"MaxTRESPerUser MaxTRESPU", "Q", kTres, "MaxTRESPU", 13, kUserTres},
    {"MaxTRESRunMinsPerUser MaxTRESRunMinsPU", "Q", kTres, "MaxTRESRunMinsPU", 16, {{Scope::kUser, Measure::kTresRunMinutes}}},
    {"MaxJobsPerAccount MaxJobsPA", "Q", kCount, "MaxJobsPA", 9, {{Scope::kAccount, Measure::kJobs}}},
    {"MaxSubmitJobsPerAccount MaxSubmitJobsPA MaxSubmitPA", "Q", kCount, "MaxSubmitPA", 11, {{Scope::kAccount, Measure::kSubmitted}}},
    {"MaxTRESPerAccount MaxTRESPA", "Q", kTres, "MaxTRESPA", 13, {{Scope::kAccount, Measure::kTres}}},
    {"MaxTRESRunMinsPerAccount MaxTRESRunMinsPA", "Q", kTres, "MaxTRESRunMinsPA", 16, {{Scope::kAccount, Measure::kTresRunMinutes}}},

    {"GrpJobsAccrue", "AMQ", kCount, "GrpJobsAccrue", 13, {{Scope::kGroup, Measure::kAccruing}}},
    {"MaxJobsAccrue", "AM", kCount, "MaxJobsAccrue", 13, {{Scope::kUser, Measure::kAccruing}}},
    {"MaxJobsAccruePerUser MaxJobsAccruePU MaxJobsAccrue", "Q", kCount, "MaxJobsAccruePU", 15, {{Scope::kUser, Measure::kAccruing}}},
    {"MaxJobsAccruePerAccount MaxJobsAccruePA", "Q", kCount, "MaxJobsAccruePA", 15, {{Scope::kAccount, Measure::kAccruing}}},
    {"MinPrioThreshold MinPrioThresh MinPrioThres", "AMQ", kCount, "MinPrioThres", 12},
    {"UsageThreshold UsageThres", "Q", kFactor, "UsageThres", 10},
    {"LimitFactor", "Q", kFactor, "LimitFactor", 11},
    {"GrpCPUs", "AMQ", kTres, "GrpCPUs", 8, kGroupTres, kCpuTres},
    {"GrpMemory GrpMem", "AMQ", kTres, "GrpMem", 7, kGroupTres, kMemoryTres},
    {"GrpNodes", "AMQ", kTres, "GrpNodes", 8, kGroupTres, kNodeTres},
    {"GrpCPUMins", "AMQ", kTres, "GrpCPUMins", 11, kGroupMinutes, kCpuTres},
    {"GrpCPURunMins", "AMQ", kTres, "GrpCPURunMins", 13, kGroupRunMinutes, kCpuTres},
    {"MaxCPUsPerJob MaxCPUs", "AMQ", kTres, "MaxCPUs", 8, kJobTres, kCpuTres},
    {"MaxNodesPerJob MaxNodes", "AMQ", kTres, "MaxNodes", 8, kJobTres, kNodeTres},
    {"MaxCPUMinsPerJob MaxCPUMins", "AMQ", kTres, "MaxCPUMins", 11, kJobMinutes, kCpuTres},
    {"MaxCPUsPerUser MaxCPUsPU", "Q", kTres, "MaxCPUsPU", 9, kUserTres, kCpuTres},
    {"MaxNodesPerUser MaxNodesPU", "Q", kTres, "MaxNodesPU", 10, kUserTres, kNodeTres},
    {"MinCPUsPerJob MinCPUs", "Q", kTres, "MinCPUs", 8, kFloor, kCpuTres},
});
// clang-format on

constexpr Text kForeignKeys = "Classification";

constexpr auto kQosFlagNames = std::to_array<std::pair<Text, bool QosFlags::*>>({
    {"DenyOnLimit", &QosFlags::deny_on_limit},
    {"EnforceUsageThreshold", &QosFlags::enforces_usage_threshold},
    {"NoDecay", &QosFlags::no_decay},
    {"NoReserve", &QosFlags::no_reserve},
    {"OverPartQOS", &QosFlags::over_partition_qos},
    {"PartitionMaxNodes", &QosFlags::lifts_max_nodes},
    {"PartitionMinNodes", &QosFlags::lifts_min_nodes},
    {"PartitionTimeLimit", &QosFlags::lifts_time_limit},
    {"Relative", &QosFlags::relative},
    {"RequiresReservation", &QosFlags::requires_reservation},
    {"UsageFactorSafe", &QosFlags::usage_factor_safe},
});

absl::StatusOr<std::string> ParseFlag(Text word) {
  std::vector<std::string> names;
  for (const auto& [name, flag] : kQosFlagNames) {
    if (absl::EqualsIgnoreCase(name, word)) return std::string(name);
    names.emplace_back(name);
  }
  return Invalid(Quoted(word), " is not one of ", absl::StrJoin(names, ", "),
                 DidYouMean(word, names));
}

// An association's own list of QOS replaces the one that it inherits, unless each item has a sign.
absl::StatusOr<std::string> EditList(const AccountKey& key, Text before, char sign, Text typed) {
  const std::vector<std::string> items = SplitList(typed);
  const auto has_sign = [](const std::string& item) { return item[0] == '+' || item[0] == '-'; };
  const bool edits = sign != 0 || (!items.empty() && std::ranges::all_of(items, has_sign));
  const std::vector<std::string> old = SplitList(edits ? before : "");
  const bool relative = edits && key.name() == "QOS" && std::ranges::all_of(old, has_sign);
  std::set<std::string> names(old.begin(), old.end());
  for (const std::string& item : items) {
    if (!edits && has_sign(item)) return Invalid("either all names or none must begin with + or -");
    const bool removes = (has_sign(item) ? item[0] : sign) == '-';
    const std::string bare = item.substr(has_sign(item) ? 1 : 0);
    WEFT_ASSIGN_OR_RETURN(const std::string name,
                          key.type == kQosFlags ? ParseFlag(bare) : ParseAccountName(bare));
    for (const Text mark : {"", "+", "-"}) names.erase(absl::StrCat(mark, name));
    if (relative || !removes)
      names.insert(absl::StrCat(!relative ? "" : removes ? "-" : "+", name));
  }
  if (names.empty() && edits && !relative && key.name() == "QOS")
    return Invalid("no QOS would be left");
  return absl::StrJoin(names, ",");
}

absl::StatusOr<std::string> EditTres(Text before, Text typed) {
  WEFT_ASSIGN_OR_RETURN(TresValues values, ParseTresCounts(absl::StrCat(before, ",", typed)));
  std::erase_if(values, [](const TresValue& each) { return each.value < 0; });
  std::ranges::sort(values, {}, &TresValue::name);
  return FormatTresCounts(values);
}

absl::StatusOr<std::string> SpellSpan(const AccountKey& key, Text typed) {
  const bool bare_seconds = key.type == kSeconds && !absl::StrContains(typed, ':');
  const bool exact = key.type == kSeconds || !key.limit;
  WEFT_ASSIGN_OR_RETURN(const Duration span,
                        exact ? ParseExactTime(absl::StrCat(bare_seconds ? "0:" : "", typed))
                              : ParseTimeLimit(typed));
  return span >= kUnlimited ? "" : FormatClock(span);
}

absl::StatusOr<std::string> SpellFactor(Text typed) {
  double factor = 0;
  if (absl::SimpleAtod(typed, &factor) && factor >= 0 && factor <= kLargestCount)
    return absl::StrFormat("%f", factor);
  return Invalid(Quoted(typed), " is not a number from 0 to ", kLargestCount);
}

absl::StatusOr<std::string> SpellAdminLevel(Text typed) {
  if (ConfigField::IsOneOf(typed, "None NotSet")) return "";
  if (ConfigField::IsOneOf(typed, "Operator Oper")) return "Operator";
  if (ConfigField::IsOneOf(typed, "Administrator Admin SuperUser")) return "Administrator";
  return Invalid(Quoted(typed), " is not None, Operator or Administrator");
}

// An account has only one flag.
absl::StatusOr<std::string> SpellAccountFlag(char sign, Text typed) {
  const bool is_on = absl::EqualsIgnoreCase(typed, kUsersAreCoords);
  if (!is_on && !ConfigField::IsOneOf(typed, "NoUsersAreCoords None"))
    return Invalid(Quoted(typed), " is not UsersAreCoords or NoUsersAreCoords");
  return std::string(is_on && sign != '-' ? kUsersAreCoords : "");
}

absl::StatusOr<std::string> Spell(const AccountKey& key, Text before, char sign, Text typed) {
  if (sign != 0 && key.type != kNames && key.type != kQosFlags && key.type != kAccountFlags)
    return Invalid("only a list takes += or -=");
  if (typed.size() > kMaxTextBytes)
    return Invalid("it has ", typed.size(), " bytes, and the limit is ", kMaxTextBytes);
  if (!key.only_tres.empty()) return EditTres(before, absl::StrCat(key.only_tres, "=", typed));
  if (sign == 0 && (typed.empty() || typed == "-1")) return "";
  switch (key.type) {
    case kText:
      if (Printable(typed) != typed) return Invalid("it contains a control character");
      return std::string(typed);
    case kName:
      return ParseAccountName(typed);
    case kNames:
    case kQosFlags:
      return EditList(key, before, sign, typed);
    case kAccountFlags:
      return SpellAccountFlag(sign, typed);
    case kShares:
      // Slurm's dump writes "parent" as this number.
      if (ConfigField::IsOneOf(typed, "parent 2147483647")) return "parent";
      [[fallthrough]];
    case kCount: {
      WEFT_ASSIGN_OR_RETURN(const uint32_t count, ParseCount(typed, 0, UINT32_MAX));
      return absl::StrCat(count);
    }
    case kFactor:
      return SpellFactor(typed);
    case kWall:
    case kSeconds:
      return SpellSpan(key, typed);
    case kTres:
      return EditTres(before, typed);
    case kPreemptMode:
      WEFT_RETURN_IF_ERROR(ParsePreemptMode(typed).status());
      return absl::AsciiStrToLower(typed);
    case kAdminLevel:
      return SpellAdminLevel(typed);
  }
  return "";
}

}  // namespace

bool AccountKey::IsFor(EntityKind kind) const {
  return absl::StrContains(kinds, Text("AMUQ").at(static_cast<size_t>(kind)));
}

std::span<const AccountKey> AccountKeys() { return kAccountKeys; }

absl::StatusOr<const AccountKey*> FindAccountKey(EntityKind kind, Text word, bool abbreviated) {
  std::vector<std::string> names;
  std::map<std::string, const AccountKey*> longer;  // By name, in lower case.
  for (const AccountKey& key : kAccountKeys) {
    if (key.IsFor(kind) && key.name() == word) return &key;
  }
  for (const AccountKey& key : kAccountKeys) {
    if (!key.IsFor(kind)) continue;
    for (const Text name : absl::StrSplit(key.names, ' ')) {
      if (absl::EqualsIgnoreCase(name, word)) return &key;
      // "GrpJob" is short for GrpJobs, and not for GrpJobsAccrue too. So is "F" for Fairshare.
      const size_t too_short = key.type == kAccountFlags ? 1 : name.find("Accrue");
      if (absl::StartsWithIgnoreCase(name, word) &&
          (too_short == Text::npos || word.size() > too_short))
        longer[absl::AsciiStrToLower(name)] = &key;
      names.emplace_back(name);
    }
  }
  if (ConfigField::IsOneOf(word, kForeignKeys))
    return absl::UnimplementedError(absl::StrCat(word, " is not supported"));
  // "MaxNode" is short for MaxNodes, although MaxNodesPerUser begins with both.
  const auto follows_first = [&longer](const auto& each) {
    return each.second == longer.begin()->second || each.first.starts_with(longer.begin()->first);
  };
  if (abbreviated && !longer.empty() && std::ranges::all_of(longer, follows_first))
    return longer.begin()->second;
  constexpr auto kKinds = std::to_array<Text>({"an account", "a user", "a user", "a QOS"});
  return Invalid(Printable(word), ": no such key for ", kKinds.at(static_cast<size_t>(kind)),
                 DidYouMean(word, names));
}

const AccountKey& StoredKey(EntityKind kind, const AccountKey& key) {
  return *std::ranges::find_if(kAccountKeys, [&](const AccountKey& other) {
    if (key.only_tres.empty()) return other.names == key.names && other.kinds == key.kinds;
    return other.IsFor(kind) && other.limit == key.limit;
  });
}

absl::Status SetAttribute(Entity& entity, const Attribute& typed) {
  Text word = typed.key;
  const char sign = absl::ConsumeSuffix(&word, "+")   ? '+'
                    : absl::ConsumeSuffix(&word, "-") ? '-'
                                                      : '\0';
  WEFT_ASSIGN_OR_RETURN(const AccountKey* key, FindAccountKey(entity.kind, word, false));
  const Text stored = StoredKey(entity.kind, *key).name();
  WEFT_ASSIGN_OR_RETURN(std::string value,
                        WithContext(word, Spell(*key, entity.Value(stored), sign, typed.value)));
  entity.Set({std::string(stored), std::move(value), typed.origin});
  return absl::OkStatus();
}

absl::StatusOr<std::string> ParseAccountName(Text text) {
  return ParseMemberName(absl::AsciiStrToLower(text));
}

absl::StatusOr<std::string> ParseMemberName(Text text) {
  const auto allowed = [](char c) {
    return absl::ascii_isgraph(c) && !absl::StrContains(",=:'\"|", c);
  };
  if (text.empty() || text.size() > kMaxHostNameLength || text[0] == '-' || text[0] == '+' ||
      !std::ranges::all_of(text, allowed))
    return Invalid(Quoted(text), " is not a name: a name has up to ", kMaxHostNameLength,
                   " ASCII characters, without blanks, quotes or any of ,=:|");
  return std::string(text);
}

std::vector<Limit> LimitsOf(const Entity& entity) {
  std::vector<Limit> limits;
  for (const AccountKey& key : kAccountKeys) {
    const Text value = key.limit && key.IsFor(entity.kind) ? entity.Value(key.name()) : "";
    if (value.empty()) continue;
    TresValues values(1);
    if (key.type == kTres) {
      values = ParseTresCounts(value).value_or(TresValues());
    } else {
      values[0].value =
          static_cast<double>(key.type == kWall ? ParseTimeLimit(value).value_or(kUnlimited).count()
                                                : ParseCount(value, 0, UINT32_MAX).value_or(0));
    }
    for (const TresValue& each : values)
      limits.push_back({key.limit->first, key.limit->second, key.name(), each.name, each.value});
  }
  return limits;
}

QosFlags FlagsOf(const Entity& entity) {
  QosFlags flags;
  for (const auto& [name, flag] : kQosFlagNames)
    flags.*flag = absl::StrContains(entity.Value("Flags"), name);
  return flags;
}

absl::StatusOr<PreemptWords> ParsePreemptMode(Text text) {
  PreemptWords words;
  for (const std::string& word : SplitList(absl::AsciiStrToUpper(text))) {
    std::optional<PreemptMode> mode;
    for (const PreemptMode each :
         {PreemptMode::kOff, PreemptMode::kCancel, PreemptMode::kRequeue, PreemptMode::kSuspend}) {
      if (word == PreemptModeName(each)) mode = each;
    }
    if (!mode && !ConfigField::IsOneOf(word, "CLUSTER GANG WITHIN PRIORITY"))
      return Invalid(Quoted(word),
                     " is not OFF, CANCEL, REQUEUE, SUSPEND, GANG, WITHIN or PRIORITY");
    if (mode && words.mode)
      return Invalid(PreemptModeName(*words.mode), " and ", word, " are mutually exclusive");
    if (mode) words.mode = mode;
    words.within |= word == "WITHIN";
    words.by_priority |= word == "PRIORITY";
    words.gang |= word == "GANG";
  }
  return words;
}

}  // namespace weft
