#include "config/suspend_exclusions.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "config/keys/power_keys.h"

namespace weft {
namespace {

constexpr Text kNodesKey = "SuspendExcNodes";
constexpr Text kPartitionsKey = "SuspendExcParts";
constexpr Text kStatesKey = "SuspendExcStates";

// The list's names, with ALL and node sets spelled out.
absl::StatusOr<std::vector<std::string>> ExclusionItems(const Cluster& cluster, Text key,
                                                        Text list) {
  if (key == kStatesKey) return SplitList(absl::AsciiStrToUpper(list));
  if (key == kPartitionsKey) return SplitList(list);
  if (absl::StrContains(list, ':'))
    return Invalid("Invalid node name specified: += and -= do not work with a count, as in ",
                   Quoted(list), "; give the whole list with =");
  const absl::StatusOr<std::vector<NodeIndex>> nodes = cluster.ResolveNodes(list);
  return WithContext("Invalid node name specified",
                     ExpandHostList(nodes.ok() ? cluster.HostList(*nodes) : std::string(list)));
}

// Refuses what slurm.conf would refuse or warn of.
absl::Status CheckExclusion(const Cluster& cluster, const Setting& setting) {
  Settings settings;
  WEFT_RETURN_IF_ERROR(ReadKeyStrictly(PowerKeys(), setting, settings));
  for (const KeptNodes& kept : settings.power.kept_nodes)
    WEFT_RETURN_IF_ERROR(
        WithContext("Invalid node name specified", cluster.ResolveNodes(kept.nodes).status()));
  for (const std::string& name : settings.power.kept_partitions) {
    if (cluster.FindPartition(name) == nullptr)
      return Invalid("Invalid partition name specified: there is no partition ", Quoted(name),
                     cluster.SuggestPartition(name));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ChangedExclusions(const Cluster& cluster, const Setting& change,
                                              bool adds) {
  const auto shown = cluster.shown.find(change.key);
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<std::string> before,
      ExclusionItems(cluster, change.key, shown == cluster.shown.end() ? "" : shown->second));
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> given,
                        ExclusionItems(cluster, change.key, change.value));
  std::set<std::string> items(before.begin(), before.end());
  for (const std::string& item : given) {
    // A name that the configuration has lost can still be taken from the list.
    if (!items.contains(item)) WEFT_RETURN_IF_ERROR(CheckExclusion(cluster, {change.key, item}));
    adds ? void(items.insert(item)) : void(items.erase(item));
  }
  std::vector<std::string> sorted(items.begin(), items.end());
  std::ranges::sort(sorted, HostLess);
  return change.key == kNodesKey ? FoldHostList(sorted) : absl::StrJoin(sorted, ",");
}

}  // namespace

absl::StatusOr<NodeEdits> AddSuspendExclusion(const Cluster& cluster, const Setting& change) {
  constexpr auto kKeys = std::to_array<Text>({kNodesKey, kPartitionsKey, kStatesKey});
  Text typed = change.key;
  const bool adds = absl::ConsumeSuffix(&typed, "+");
  const bool removes = !adds && absl::ConsumeSuffix(&typed, "-");
  const auto* key = std::ranges::find_if(
      kKeys, [typed](Text each) { return absl::EqualsIgnoreCase(each, typed); });
  if (key == kKeys.end())
    return Invalid("Invalid input: ", Quoted(typed), " is not one of ", absl::StrJoin(kKeys, ", "));
  if (change.value.size() > kMaxListBytes)
    return Invalid(*key, " has ", change.value.size(), " bytes, and the limit is ", kMaxListBytes);
  Setting setting{std::string(*key), change.value};
  WEFT_RETURN_IF_ERROR(adds || removes
                           ? Assign(ChangedExclusions(cluster, setting, adds), setting.value)
                           : CheckExclusion(cluster, setting));
  NodeEdits edits = cluster.node_edits ? *cluster.node_edits : NodeEdits();
  std::erase_if(edits.suspend_exclusions, [key](const Setting& each) { return each.key == *key; });
  edits.suspend_exclusions.push_back(std::move(setting));
  return edits;
}

void ApplySuspendExclusions(const std::vector<Setting>& settings, Cluster& cluster) {
  for (const Setting& setting : settings) {
    // All that is left to say are warnings about what slurm.conf had put in the list.
    ReadKeyStrictly(PowerKeys(), setting, cluster.settings).IgnoreError();
    cluster.shown[setting.key] = setting.value;
    if (setting.value.empty()) cluster.shown.erase(setting.key);
  }
}

}  // namespace weft
