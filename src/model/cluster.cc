#include "model/cluster.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

template <typename Named>
std::vector<std::string> Names(const std::vector<Named>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return names;
}

}  // namespace

Text PartitionStateName(PartitionState state) {
  constexpr auto kNames = std::to_array<Text>({"UP", "DOWN", "DRAIN", "INACTIVE"});
  return kNames.at(static_cast<size_t>(state));
}

TresValues Node::Capacity() const {
  std::vector<ResourceCount> counts;
  counts.reserve(gres.size());
  for (const Gres& each : gres) counts.push_back({each.name, each.type, each.count});
  return TresOf(EffectiveCpus(), memory, 1, counts, {});
}

std::optional<NodeIndex> Cluster::FindNode(Text name) const {
  const auto node = std::ranges::partition_point(
      nodes, [name](const Node& other) { return HostLess(other.name, name); });
  if (node == nodes.end() || node->name != name) return std::nullopt;
  return static_cast<NodeIndex>(node - nodes.begin());
}

const Partition* Cluster::FindPartition(Text name) const {
  const auto found = std::ranges::find(partitions, name, &Partition::name);
  return found == partitions.end() ? nullptr : &*found;
}

const Partition* Cluster::DefaultPartition() const {
  const auto found = std::ranges::find(partitions, true, &Partition::is_default);
  return found == partitions.end() ? nullptr : &*found;
}

absl::StatusOr<std::vector<NodeIndex>> Cluster::ResolveNodes(Text host_list) const {
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ExpandHostList(host_list));
  std::vector<NodeIndex> indexes;
  for (const std::string& name : names) {
    // In a long list, most names are of the next node in the table, which saves a search.
    if (const NodeIndex next = indexes.empty() ? 0 : indexes.back() + 1;
        next < nodes.size() && nodes[next].name == name) {
      indexes.push_back(next);
    } else if (const auto index = FindNode(name)) {
      indexes.push_back(*index);
    } else if (const auto set = node_sets.find(name); set != node_sets.end()) {
      indexes.insert(indexes.end(), set->second.begin(), set->second.end());
    } else if (absl::EqualsIgnoreCase(name, "ALL")) {
      for (NodeIndex node = 0; node < nodes.size(); ++node) indexes.push_back(node);
    } else {
      return Invalid("there is no node ", Quoted(name), DidYouMean(name, Names(nodes)));
    }
    if (indexes.size() > 4 * kMaxHosts)
      return Invalid(Quoted(host_list), " repeats too many nodes");
  }
  if (indexes.size() > nodes.size()) {
    std::vector<bool> seen(nodes.size());
    std::erase_if(indexes, [&seen](NodeIndex index) {
      const bool repeated = seen[index];
      seen[index] = true;
      return repeated;
    });
  }
  std::ranges::sort(indexes);
  indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
  return indexes;
}

std::string Cluster::HostList(const std::vector<NodeIndex>& indexes) const {
  std::vector<std::string> names(indexes.size());
  std::ranges::transform(indexes, names.begin(), [this](NodeIndex i) { return nodes[i].name; });
  return FoldHostList(names);
}

std::string Cluster::SuggestPartition(Text name) const {
  return DidYouMean(name, Names(partitions));
}

}  // namespace weft
