#include "config/topology_lines.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "config/key_table.h"

namespace weft {
namespace {

struct SwitchLine {
  Location where;
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> children;
};

using F = const ConfigField&;
constexpr auto kSwitchKeys = std::to_array<HonouredKey<SwitchLine>>({
    {"SwitchName", [](F f, SwitchLine& line) { f.Store(ParseName(f.value()), line.name); }},
    {"Nodes", [](F f, SwitchLine& line) { f.Store(ExpandHostList(f.value()), line.nodes); }},
    {"Switches", [](F f, SwitchLine& line) { f.Store(ExpandHostList(f.value()), line.children); }},
});
constexpr auto kPassiveSwitchKeys = std::to_array<PassiveKeys>(
    {{"LinkSpeed", Severity::kNote, "no meaning in Weft, nor in Slurm"}});

constexpr KeyTable<SwitchLine> kSwitchTable{"in topology.conf", kSwitchKeys, kPassiveSwitchKeys};

Switch Join(const SwitchLine& line, const std::map<std::string, Switch>& built,
            const Cluster& cluster, Diagnostics& diagnostics) {
  Switch joined{.name = line.name};
  std::set<NodeIndex> nodes;
  std::vector<std::string> unknown;
  for (const std::string& name : line.nodes) {
    if (const auto index = cluster.FindNode(name)) {
      nodes.insert(*index);
    } else {
      unknown.push_back(name);
    }
  }
  if (!unknown.empty())
    diagnostics.Warn(line.where, "Nodes: slurm.conf has no ", FoldHostList(unknown));
  for (const std::string& name : line.children) {
    const Switch& child = built.at(name);
    joined.level = std::max(joined.level, child.level + 1);
    nodes.insert(child.nodes.begin(), child.nodes.end());
  }
  joined.nodes = {nodes.begin(), nodes.end()};
  return joined;
}

std::vector<SwitchLine> ParseLines(const std::vector<Statement>& lines, Diagnostics& diagnostics) {
  std::vector<SwitchLine> parsed;
  std::set<std::string> names;
  for (const Statement& statement : lines) {
    SwitchLine line{.where = statement.where};
    for (const Setting& setting : statement.settings)
      kSwitchTable.Apply(ConfigField(setting, line.where, diagnostics), line);
    if (line.name.empty() || line.nodes.empty() == line.children.empty()) {
      diagnostics.Error(line.where, "a line needs SwitchName=, and either Nodes= or Switches=");
    } else if (!names.insert(line.name).second) {
      diagnostics.Error(line.where, "SwitchName: ", line.name, " is defined twice");
    } else {
      parsed.push_back(std::move(line));
    }
  }
  for (SwitchLine& line : parsed) {
    std::erase_if(line.children, [&](const std::string& child) {
      if (!names.contains(child))
        diagnostics.Error(line.where, "Switches: there is no switch ", Quoted(child),
                          DidYouMean(child, {names.begin(), names.end()}));
      return !names.contains(child);
    });
  }
  return parsed;
}

}  // namespace

void ReadTopology(const std::vector<Statement>& lines, Cluster& cluster, Diagnostics& diagnostics) {
  std::vector<SwitchLine> open = ParseLines(lines, diagnostics);
  std::map<std::string, Switch> built;
  const auto build = [&](const SwitchLine& line) {
    if (!std::ranges::all_of(line.children,
                             [&built](const std::string& name) { return built.contains(name); }))
      return false;
    built[line.name] = Join(line, built, cluster, diagnostics);
    return true;
  };
  while (std::erase_if(open, build) > 0) {
  }
  if (!open.empty())
    diagnostics.Error(open.front().where, "the switches below ", open.front().name, " form a loop");
  if (built.empty()) return;

  std::vector<bool> plugged(cluster.nodes.size());
  for (auto& [name, each] : built) {
    for (const NodeIndex node : each.nodes) plugged[node] = true;
    cluster.switches.push_back(std::move(each));
  }
  Switch rest{.name = "(none)"};
  for (NodeIndex node = 0; node < plugged.size(); ++node) {
    if (!plugged[node]) rest.nodes.push_back(node);
  }
  if (!rest.nodes.empty()) {
    diagnostics.Warn({lines.front().where.file}, "no switch lists ", cluster.HostList(rest.nodes),
                     ", so no job can combine those nodes with others");
    cluster.switches.push_back(std::move(rest));
  }
  std::ranges::stable_sort(cluster.switches, {}, &Switch::level);
}

KeyList TopologyKeyList() { return kSwitchTable.List(); }

}  // namespace weft
