#include "config/reservation_keys.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/calendar.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "config/keys/key_table.h"

namespace weft {
namespace {

struct Draft : ReservationDraft {
  Time now;
  std::optional<Time> end;
  std::optional<Duration> duration;
  bool floats = false;
  char sign = 0;  // The sign of the current setting, as in Users+=ann.
};

using F = const ConfigField&;
using R = Draft&;

void ReadMembers(F field, char sign, std::vector<std::string>& list, bool lower) {
  if (sign == 0) list.clear();
  for (std::string& name :
       SplitList(lower ? absl::AsciiStrToLower(field.value()) : field.value())) {
    if (std::erase(list, name) == 0 && sign == '-')
      field.Say(Severity::kError, Quoted(name), " is not in the list");
    if (sign != '-') list.push_back(std::move(name));
  }
}

// `time` is what follows PURGE_COMP: nothing, or "=TIME".
void ReadPurge(F field, Text time, bool on, Duration& purge_after) {
  if (!on || !absl::ConsumePrefix(&time, "=")) {
    purge_after = std::chrono::minutes(on ? 5 : 0);
    return;
  }
  field.Store(ParseTimeLimit(time), purge_after);
  if (purge_after <= Duration() || purge_after >= kUnlimited)
    field.Say(Severity::kError, "PURGE_COMP needs a time of a minute or more");
}

void ReadFlags(F field, R draft) {
  using enum Recurrence;
  Reservation& reservation = draft.reservation;
  const std::map<Text, bool*> switches = {{"MAINT", &reservation.maintenance},
                                          {"MAINTENANCE", &reservation.maintenance},
                                          {"OVERLAP", &reservation.overlaps},
                                          {"IGNORE_JOBS", &reservation.ignores_jobs},
                                          {"MAGNETIC", &reservation.magnetic},
                                          {"FLEX", &reservation.flex},
                                          {"ANY_NODES", &reservation.any_nodes},
                                          {"LICENSE_ONLY", &reservation.any_nodes},
                                          {"REPLACE", &reservation.replaces_busy},
                                          {"REPLACE_DOWN", &reservation.replaces_down},
                                          {"STATIC_ALLOC", &reservation.static_nodes},
                                          {"STATIC", &reservation.static_nodes},
                                          {"USER_DELETE", &reservation.users_may_delete},
                                          {"NO_HOLD_JOBS_AFTER", &reservation.frees_jobs},
                                          {"NO_HOLD_JOBS_AFTER_END", &reservation.frees_jobs},
                                          {"TIME_FLOAT", &draft.floats}};
  const std::map<Text, Recurrence> recurrences = {{"HOURLY", kHourly},
                                                  {"DAILY", kDaily},
                                                  {"WEEKDAY", kWeekdays},
                                                  {"WEEKEND", kWeekends},
                                                  {"WEEKLY", kWeekly}};
  for (const std::string& item : SplitList(absl::AsciiStrToUpper(field.value()))) {
    Text name = item;
    const bool on = !absl::ConsumePrefix(&name, "-") && draft.sign != '-';
    if (switches.contains(name)) {
      *switches.at(name) = on;
    } else if (recurrences.contains(name)) {
      if (on || reservation.recurrence == recurrences.at(name))
        reservation.recurrence = on ? recurrences.at(name) : kOnce;
    } else if (name == "PART_NODES") {
      reservation.partition_nodes = draft.wanted.whole_partition = on;
    } else if (name == "PURGE_COMP" || absl::StartsWith(name, "PURGE_COMP=")) {
      ReadPurge(field, absl::StripPrefix(name, "PURGE_COMP"), on, reservation.purge_after);
    } else if (!ConfigField::IsOneOf(name, "SPEC_NODES ALL_NODES")) {  // These follow from Nodes.
      field.Say(Severity::kError, Quoted(name),
                " is not MAINT, OVERLAP, IGNORE_JOBS, PART_NODES, STATIC_ALLOC, MAGNETIC, FLEX, "
                "ANY_NODES, LICENSE_ONLY, REPLACE, REPLACE_DOWN, PURGE_COMP, TIME_FLOAT, "
                "NO_HOLD_JOBS_AFTER, "
                "USER_DELETE, HOURLY, DAILY, WEEKDAY, WEEKEND or WEEKLY");
    }
  }
}

// In a list of TRES, "gres/gpu" includes the typed GPUs. This leaves only the rest to it.
void SeparateTypes(std::vector<ResourceCount>& gres) {
  for (ResourceCount& all : gres) {
    for (const ResourceCount& typed : gres) {
      if (all.type.empty() && !typed.type.empty() && typed.name == all.name)
        all.count -= typed.count;
    }
  }
  std::erase_if(gres, [](const ResourceCount& each) { return each.count <= 0; });
  std::ranges::stable_sort(gres, {}, [](const ResourceCount& each) { return each.type.empty(); });
}

void ReadTres(F field, R draft, bool per_node) {
  constexpr double kMostGres = 0x1p44;  // Times the most nodes, this still fits an int64_t.
  constexpr size_t kMostBytes = 1024;
  if (field.value().size() > kMostBytes)
    return field.Say(Severity::kError, "it has ", field.value().size(), " bytes, and the limit is ",
                     kMostBytes);
  Wanted& wanted = draft.wanted;
  std::vector<ResourceCount>& gres = per_node ? wanted.gres_per_node : wanted.gres;
  gres.clear();
  TresValues values;
  field.Store(ParseTresCounts(field.value()), values);
  for (const auto& [tres, value] : values) {
    Text name = tres;
    const bool is_gres = absl::ConsumePrefix(&name, kGresPrefix);
    if (const double most = is_gres ? kMostGres : kLargestCount; value < 1 || value > most)
      return field.Say(Severity::kError, Printable(tres), " must be from 1 to ",
                       static_cast<int64_t>(most));
    const auto count = static_cast<int64_t>(value);
    const std::pair<std::string, std::string> kind = absl::StrSplit(name, absl::MaxSplits(':', 1));
    if (is_gres && kind.first != kShard) {
      gres.push_back({kind.first, kind.second, count});
    } else if (tres == kCpuTres) {
      (per_node ? wanted.cpus_per_node : wanted.cpus) = static_cast<uint32_t>(count);
    } else if (tres == kNodeTres && !per_node) {
      wanted.node_count = static_cast<uint32_t>(count);
    } else if (!per_node && absl::ConsumePrefix(&name, "license/")) {
      std::vector<ResourceCount>& licenses = draft.reservation.licenses;
      std::erase_if(licenses, [name](const ResourceCount& each) {
        return absl::EqualsIgnoreCase(each.name, name);
      });
      licenses.push_back({std::string(name), "", count});
    } else {
      return field.Say(Severity::kError, Printable(tres), " cannot be reserved; only cpu",
                       per_node ? "" : ", node, license/NAME",
                       " and gres/NAME can, but for shards");
    }
  }
  SeparateTypes(gres);
}

void ReadDuration(F field, R draft) {
  Duration span{};
  field.Store(ParseTimeLimit(field.value()), span);
  span = std::min<Duration>(span, std::chrono::days(365));  // As in Slurm, "infinite" is a year.
  const Duration before = draft.reservation.end - draft.reservation.start;
  draft.duration = draft.sign == 0 ? span : before + (draft.sign == '+' ? span : -span);
}

void ReadStartDelay(F field, R draft) {
  Duration& delay = draft.reservation.max_start_delay;
  field.Store(ParseTimeLimit(field.value().empty() ? "0" : field.value()), delay);
  if (delay >= kUnlimited) field.Say(Severity::kError, "it cannot be unlimited");
}

// Splits a list of hosts before each sign that begins an item, as in "+n1,n2,-n[3-4]".
std::vector<std::string> SplitAtSigns(Text list) {
  return absl::StrSplit(absl::StrReplaceAll(list, {{",+", " +"}, {",-", " -"}}), ' ',
                        absl::SkipEmpty());
}

// With a sign, on the key or on its items, the nodes are added to those that it has, or taken from
// them. Without any nodes, as many as it has are chosen anew.
void ReadNodes(F field, R draft) {
  std::string& nodes = draft.wanted.nodes;
  if (field.value().empty() && draft.wanted.node_count == 0)
    draft.wanted.node_count = static_cast<uint32_t>(draft.reservation.nodes.size());
  const std::string list =
      absl::StrCat(draft.sign == 0 ? "" : std::string(1, draft.sign), field.value());
  if (!list.starts_with('+') && !list.starts_with('-')) return void(nodes = list);
  const auto is_part = [](const ReservedNode& each) {
    return !each.socket_cpus.empty() || !each.gres.empty();
  };
  if (std::ranges::any_of(draft.reservation.nodes, is_part))
    return field.Say(Severity::kError, "+= and -= need a reservation of whole nodes");
  std::vector<std::string> names;
  field.Store(ExpandHostList(nodes.empty() ? draft.reservation.HostList() : nodes), names);
  std::set<std::string> all(names.begin(), names.end());
  for (const std::string& item : SplitAtSigns(list)) {
    std::vector<std::string> changed;
    field.Store(ExpandHostList(item.substr(1)), changed);
    for (const std::string& name : changed) {
      if (item[0] == '+') all.insert(name);
      if (item[0] == '-' && all.erase(name) == 0)
        return field.Say(Severity::kError, Quoted(name), " is not in the reservation");
    }
  }
  if (all.empty()) return field.Say(Severity::kError, "no node would be left");
  nodes = FoldHostList(std::vector<std::string>(all.begin(), all.end()));
}

absl::StatusOr<Time> TimeOf(F field, R draft) {
  return ParseTime(field.value(), draft.now, Outlook::kFuture, absl::UTCTimeZone());
}

constexpr Text kSignedKeys = "Users User Groups Group Accounts Account Flags Duration Nodes";
constexpr auto kReservationKeys = std::to_array<HonouredKey<Draft>>({
    {"StartTime Start", [](F f, R d) { f.Store(TimeOf(f, d), d.reservation.start); }},
    {"EndTime End", [](F f, R d) { f.Store(TimeOf(f, d), d.end); }},
    {"Duration", ReadDuration},
    {"Users User", [](F f, R d) { ReadMembers(f, d.sign, d.reservation.users, false); }},
    {"Groups Group", [](F f, R d) { ReadMembers(f, d.sign, d.reservation.groups, false); }},
    {"Accounts Account", [](F f, R d) { ReadMembers(f, d.sign, d.reservation.accounts, true); }},
    {"Nodes", ReadNodes},
    {"Skip", [](F /*f*/, R d) { d.skips = true; }},
    {"NodeCnt NodeCount",
     [](F f, R d) { f.Store(ParseNodeCount(f.value(), 1), d.wanted.node_count); }},
    {"CoreCnt CoreCount", [](F f, R d) { f.ReadCount(d.wanted.cores, 1); }},
    {"CPUCnt CPUCount", [](F f, R d) { f.ReadCount(d.wanted.cpus, 1); }},
    {"TRES", [](F f, R d) { ReadTres(f, d, /*per_node=*/false); }},
    {"TRESPerNode", [](F f, R d) { ReadTres(f, d, /*per_node=*/true); }},
    {"Licenses", [](F f, R d) { f.Store(ParseLicenses(f.value()), d.reservation.licenses); }},
    {"PartitionName Partition", [](F f, R d) { d.reservation.partition = std::string(f.value()); }},
    {"Features Feature", [](F f, R d) { d.reservation.features = std::string(f.value()); }},
    {"Flags", ReadFlags},
    {"MaxStartDelay", ReadStartDelay},
    {"Comment", [](F f, R d) { d.reservation.comment = std::string(f.value()); }},
});
constexpr auto kPassiveReservationKeys = std::to_array<PassiveKeys>(
    {{"BurstBuffer Watts QOS", Severity::kError, "it is not supported for a reservation"}});

absl::Status SettleTimes(const Reservation& before, Draft& draft) {
  Reservation& reservation = draft.reservation;
  if (reservation.start == kNoTime) return Invalid("A start time must be given");
  if (draft.end.has_value() == draft.duration.has_value() && (draft.end || before.start == kNoTime))
    return Invalid("An end time or a duration must be given, but not both");
  if (reservation.start != before.start) {
    constexpr std::chrono::minutes kSlack(10);
    if (before.IsActive(draft.now))
      return Invalid("Invalid time specified: the reservation has already begun");
    if (reservation.start < draft.now - kSlack || reservation.start > draft.now + kUnlimited)
      return Invalid("Invalid time specified: the start is in the past, or too far in the future");
  }
  reservation.end =
      draft.end.value_or(reservation.start + draft.duration.value_or(before.end - before.start));
  if (reservation.end <= std::max(reservation.start, draft.now) ||
      reservation.end > draft.now + (2 * kUnlimited))
    return Invalid(
        "Invalid time specified: the reservation would end before it begins, or has ended");
  using std::chrono::hours;
  const Duration period = hours(reservation.recurrence == Recurrence::kHourly   ? 1
                                : reservation.recurrence == Recurrence::kWeekly ? 7 * 24
                                                                                : 24);
  if (reservation.recurrence != Recurrence::kOnce && reservation.end - reservation.start > period)
    return Invalid("Invalid time specified: it lasts ",
                   FormatClock(reservation.end - reservation.start), ", but recurs every ",
                   FormatClock(period));
  return absl::OkStatus();
}

// The times must have been settled.
absl::Status SettleFloating(const Reservation& before, Draft& draft) {
  Reservation& reservation = draft.reservation;
  if (before.start != kNoTime && draft.floats != before.IsFloating())
    return Invalid("TIME_FLOAT can be given only when a reservation is created");
  if (!draft.floats) return absl::OkStatus();
  if (reservation.recurrence != Recurrence::kOnce || reservation.purge_after > Duration())
    return Invalid("TIME_FLOAT cannot be used with a recurrence or with PURGE_COMP");
  if (draft.end || draft.duration) reservation.end_floats = draft.duration.has_value();
  if (reservation.start == before.start) return absl::OkStatus();
  // The client's clock has turned "now+10minutes" into a time, perhaps a moment ago.
  reservation.float_lead = std::chrono::round<std::chrono::minutes>(reservation.start - draft.now);
  return reservation.IsFloating()
             ? absl::OkStatus()
             : Invalid(
                   "Invalid time specified: TIME_FLOAT needs a start a minute or more from now");
}

absl::Status CheckCombination(const Reservation& reservation, const Wanted& wanted) {
  if (reservation.users.empty() && reservation.groups.empty() && reservation.accounts.empty())
    return Invalid("Either Users/Groups and/or Accounts must be specified");
  if (!reservation.users.empty() && !reservation.groups.empty())
    return Invalid("Users and Groups are mutually exclusive");
  if (wanted.cores > 0 && wanted.cpus > 0)
    return Invalid("give a count of cores or a count of CPUs, but not both");
  if ((wanted.cpus_per_node > 0 && wanted.cores + wanted.cpus > 0) ||
      (!wanted.gres_per_node.empty() && !wanted.gres.empty()))
    return Invalid("give CPUs, and likewise generic resources, in total or per node, but not both");
  if ((wanted.cpus_per_node > 0 || !wanted.gres_per_node.empty()) && wanted.nodes.empty() &&
      wanted.node_count == 0 && !wanted.whole_partition)
    return Invalid("TRESPerNode needs Nodes, NodeCnt or Flags=PART_NODES");
  if (reservation.ReplacesNodes() && (reservation.static_nodes || reservation.maintenance))
    return Invalid("REPLACE and REPLACE_DOWN cannot be used with STATIC_ALLOC or MAINT");
  return absl::OkStatus();
}

constexpr KeyTable<Draft> kReservationTable{"for a reservation", kReservationKeys,
                                            kPassiveReservationKeys};

}  // namespace

absl::StatusOr<ReservationDraft> ReadReservation(Reservation before,
                                                 const std::vector<Setting>& settings, Time now) {
  Draft draft{{before}, now};
  draft.floats = before.IsFloating();
  Diagnostics diagnostics;
  const Location nowhere;
  for (Setting setting : settings) {
    if (setting.value.size() > kMaxListBytes)
      return Invalid(Printable(setting.key), " has ", setting.value.size(),
                     " bytes, and the limit is ", kMaxListBytes);
    // `scontrol show reservation` prints this for a key that is not set.
    if (setting.value == "(null)" && before.start == kNoTime) continue;
    draft.sign =
        setting.key.ends_with('+') || setting.key.ends_with('-') ? setting.key.back() : '\0';
    if (draft.sign != 0) setting.key.pop_back();
    if (draft.sign != 0 && !ConfigField::IsOneOf(setting.key, kSignedKeys))
      return Invalid(Printable(setting.key), " takes neither += nor -=");
    kReservationTable.Apply(ConfigField(setting, nowhere, diagnostics), draft);
  }
  for (const Diagnostic& diagnostic : diagnostics.Sorted()) {
    if (diagnostic.severity == Severity::kError) return Invalid(diagnostic.message);
  }
  WEFT_RETURN_IF_ERROR(CheckCombination(draft.reservation, draft.wanted));
  WEFT_RETURN_IF_ERROR(SettleTimes(before, draft));
  WEFT_RETURN_IF_ERROR(SettleFloating(before, draft));
  if (draft.reservation.groups != before.groups) draft.reservation.group_members.clear();
  if (draft.skips && (before.recurrence == Recurrence::kOnce || settings.size() > 1))
    return Invalid(
        "Reservation given is not skipable, try deleting instead: Skip is for a reservation that "
        "recurs, and goes with no other change");
  return ReservationDraft{std::move(draft.reservation), std::move(draft.wanted), draft.skips};
}

KeyList ReservationKeyList() { return kReservationTable.List(); }

}  // namespace weft
