#include "config/node_edits.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "config/keys/key_table.h"
#include "config/loader.h"
#include "config/node_lines.h"
#include "config/suspend_exclusions.h"

namespace weft {
namespace {

constexpr Text kAddressKeys = "NodeAddr NodeHostname";

absl::Status CheckEditedSettings(const NodeEdit& edit) {
  constexpr size_t kMostSettings = 64;
  if (edit.kind > EditKind::kDelete) return Invalid("Invalid request: unknown kind of edit");
  if (edit.settings.size() > kMostSettings)
    return Invalid("Invalid request: it has ", edit.settings.size(), " settings, and the limit is ",
                   kMostSettings);
  for (const auto& [key, value] : edit.settings) {
    const size_t limit = ConfigField::IsOneOf(key, kAddressKeys) ? kMaxListBytes : kMaxTextBytes;
    if (value.size() > limit)
      return Invalid(Quoted(key), " has ", value.size(), " bytes, and the limit is ", limit);
    if (edit.kind == EditKind::kDelete)
      return Invalid("Invalid request: deleting a node takes no ", Printable(key));
    if (edit.kind == EditKind::kUpdate &&
        !ConfigField::IsOneOf(key,
                              "Features ActiveFeatures CpuBind Gres Weight NodeAddr NodeHostname"))
      return Invalid("Update of this parameter is not supported: ", Printable(key),
                     "; change slurm.conf and reconfigure");
  }
  return absl::OkStatus();
}

// The value for each of `count` nodes, or one value for all.
absl::StatusOr<std::vector<std::string>> ValuesByNode(const Setting& setting, size_t count) {
  if (!ConfigField::IsOneOf(setting.key, "NodeAddr NodeHostname Port"))
    return std::vector{setting.value};
  WEFT_ASSIGN_OR_RETURN(std::vector<std::string> values,
                        WithContext(setting.key, ExpandHostList(setting.value)));
  if (values.size() == count || values.size() == 1) return values;
  return Invalid(setting.key, " has ", Plural(std::ssize(values), "value"), " for ",
                 Plural(static_cast<int64_t>(count), "node"));
}

absl::Status CheckEditedName(const Cluster& cluster, EditKind kind, const std::string& name) {
  const std::optional<NodeIndex> index = cluster.FindNode(name);
  if (kind == EditKind::kCreate) {
    if (index || cluster.node_sets.contains(name) || ConfigField::IsOneOf(name, "ALL DEFAULT"))
      return Refused("Invalid node name specified: ", Quoted(name), " is in use already");
    return WithContext("Invalid node name specified", ParseName(name).status());
  }
  if (!index) return Invalid("Invalid node name specified: there is no node ", Quoted(name));
  if (kind == EditKind::kDelete && !cluster.nodes[*index].is_dynamic)
    return Refused("Invalid node state specified: ", name,
                   " is in slurm.conf; remove it there, and reconfigure");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> EditedNames(const Cluster& cluster, const NodeEdit& edit) {
  const bool is_all = edit.kind == EditKind::kUpdate && absl::EqualsIgnoreCase(edit.nodes, "ALL");
  WEFT_ASSIGN_OR_RETURN(
      std::vector<std::string> names,
      WithContext(
          "Invalid node name specified",
          ExpandHostList(is_all ? cluster.HostList(*cluster.ResolveNodes("ALL")) : edit.nodes)));
  if (names.empty()) return Invalid("Invalid node name specified: none was given");
  for (const std::string& name : names)
    WEFT_RETURN_IF_ERROR(CheckEditedName(cluster, edit.kind, name));
  if (const uint32_t limit = cluster.settings.max_node_count;
      edit.kind == EditKind::kCreate && limit > 0 && cluster.nodes.size() + names.size() > limit)
    return Refused("Node table is full: the cluster would have ",
                   cluster.nodes.size() + names.size(), " nodes, and MaxNodeCount is ", limit);
  return names;
}

}  // namespace

absl::StatusOr<Cluster> WithNodeEdits(const Cluster& cluster, NodeEdits edits,
                                      std::vector<std::string>* warnings) {
  LoadedConfig loaded = LoadConfig(*cluster.text, edits);
  for (const Diagnostic& diagnostic : loaded.diagnostics.Sorted()) {
    const bool is_of_edit = diagnostic.where.file == kEditsOrigin;
    if (diagnostic.severity == Severity::kError)
      return Invalid(is_of_edit ? diagnostic.message : diagnostic.ToString());
    if (is_of_edit && warnings != nullptr) warnings->push_back("warning: " + diagnostic.message);
  }
  Cluster& edited = loaded.cluster;
  std::erase_if(edits.nodes, [&edited](const EditedNode& each) {
    const std::optional<NodeIndex> index = edited.FindNode(each.name);
    return !index || edited.nodes[*index].is_dynamic != each.created;
  });
  std::vector<ResourceCount> licenses = std::move(edited.settings.licenses);
  for (const ResourceCount& license : edits.licenses) {
    if (std::ranges::count(licenses, license.name, &ResourceCount::name) == 0)
      licenses.push_back(license);
  }
  edited.settings = cluster.settings;
  edited.settings.licenses = std::move(licenses);
  ApplySuspendExclusions(edits.suspend_exclusions, edited);
  edited.text = cluster.text;
  edited.host_text = cluster.host_text;
  edited.node_edits = std::make_shared<NodeEdits>(std::move(edits));
  return std::move(edited);
}

absl::StatusOr<NodeEdits> AddNodeEdit(const Cluster& cluster, const NodeEdit& edit) {
  WEFT_RETURN_IF_ERROR(CheckEditedSettings(edit));
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, EditedNames(cluster, edit));
  std::map<std::string, EditedNode> by_name;
  for (const EditedNode& each :
       cluster.node_edits ? cluster.node_edits->nodes : std::vector<EditedNode>())
    by_name.emplace(each.name, each);
  for (const std::string& name : names) {
    by_name.try_emplace(name, EditedNode{name, edit.kind == EditKind::kCreate});
    if (edit.kind == EditKind::kDelete) by_name.erase(name);
  }
  for (const Setting& setting : edit.settings) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> values,
                          ValuesByNode(setting, names.size()));
    for (size_t i = 0; i < names.size(); ++i) {
      std::vector<Setting>& settings = by_name.at(names[i]).settings;
      std::erase_if(settings, [&setting](const Setting& each) {
        // New features are all active.
        return absl::EqualsIgnoreCase(each.key, setting.key) ||
               (absl::EqualsIgnoreCase(setting.key, "Features") &&
                absl::EqualsIgnoreCase(each.key, kActiveFeaturesKey));
      });
      settings.push_back({setting.key, values[std::min(i, values.size() - 1)]});
    }
  }
  NodeEdits edits = cluster.node_edits ? *cluster.node_edits : NodeEdits();
  edits.nodes.clear();
  for (auto& [name, edited] : by_name) edits.nodes.push_back(std::move(edited));
  return edits;
}

NodeEdits LastingNodeEdits(const Cluster& before, std::vector<std::string>& notices) {
  NodeEdits edits = before.node_edits ? *before.node_edits : NodeEdits();
  std::vector<std::string> undone;
  for (EditedNode& each : edits.nodes) {
    const bool is_cloud = before.nodes[before.FindNode(each.name).value_or(0)].is_cloud;
    const auto ends = [&](const Setting& setting) {
      return !each.created && !(is_cloud && ConfigField::IsOneOf(setting.key, kAddressKeys));
    };
    if (std::erase_if(each.settings, ends) > 0) undone.push_back(each.name);
  }
  std::erase_if(edits.nodes,
                [](const EditedNode& each) { return !each.created && each.settings.empty(); });
  std::ranges::sort(undone, HostLess);
  if (!undone.empty())
    notices.push_back("warning: the file replaces the values that scontrol has set for " +
                      FoldHostList(undone));
  for (const Setting& setting : std::exchange(edits.suspend_exclusions, {}))
    notices.push_back("warning: the file replaces the value that scontrol has set for " +
                      setting.key);
  return edits;
}

}  // namespace weft
