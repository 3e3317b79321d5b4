#include "cli/format/node_text.h"

#include <array>

#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "policy/billing.h"

namespace weft {
namespace {

ShownState UseOf(const NodeView& view) {
  if (view.used_cpus == 0) return ShownState::kIdle;
  return view.used_cpus < view.node.cpus ? ShownState::kMixed : ShownState::kAllocated;
}

}  // namespace

ShownState StateOf(const NodeView& view) {
  if (view.in_maintenance && view.used_cpus == 0 && view.status.state == NodeState::kInService)
    return ShownState::kMaintenance;
  if (view.status.state == NodeState::kDown) return ShownState::kDown;
  if (view.status.state == NodeState::kDrain) {
    return view.used_cpus > 0 || view.used_memory > Mib() ? ShownState::kDraining
                                                          : ShownState::kDrained;
  }
  if (view.reserved && view.used_cpus == 0) return ShownState::kReserved;
  return view.completing ? ShownState::kCompleting : UseOf(view);
}

Cell ShowNodeState(const NodeView& view, bool compact) {
  constexpr auto kLong = std::to_array<Text>({"idle", "allocated", "mixed", "completing", "drained",
                                              "draining", "down", "reserved", "maint"});
  constexpr auto kShort = std::to_array<Text>(
      {"idle", "alloc", "mix", "comp", "drain", "drng", "down", "resv", "maint"});
  const auto state = static_cast<size_t>(StateOf(view));
  return {absl::StrCat((compact ? kShort : kLong).at(state), view.responding ? "" : "*"),
          static_cast<int64_t>(state)};
}

std::string ShowNodeFlags(const NodeView& view) {
  constexpr auto kUse = std::to_array<Text>({"IDLE", "ALLOCATED", "MIXED"});
  return absl::StrCat(
      view.status.state == NodeState::kDown ? "DOWN" : kUse.at(static_cast<size_t>(UseOf(view))),
      view.completing ? "+COMPLETING" : "", view.status.state == NodeState::kDrain ? "+DRAIN" : "",
      view.in_maintenance ? "+MAINTENANCE" : "", view.reserved ? "+RESERVED" : "",
      view.responding ? "" : "+NOT_RESPONDING");
}

std::string NodeReason(const NodeView& view) {
  return view.status.reason.empty() && !view.responding ? "Not responding" : view.status.reason;
}

std::string ShowGres(const Node& node) {
  return OrNull(absl::StrJoin(node.gres, ",", [](std::string* text, const Gres& gres) {
    absl::StrAppend(text, ResourceName(gres.name, gres.type), ":", FormatAmount(gres.count));
  }));
}

std::string ShowHeldGres(const std::vector<GresAllocation>& held, const Node* node) {
  std::vector<std::string> items;
  for (size_t i = 0; i < held.size(); ++i) {
    const GresAllocation& gres = held[i];
    items.push_back(absl::StrCat(ResourceName(gres.name, gres.type), ":", gres.count));
    if (!gres.devices.empty() || (node != nullptr && !node->gres.at(i).devices.empty())) {
      absl::StrAppend(&items.back(), "(IDX:", OrNotApplicable(gres.devices.ToRanges()), ")");
    }
  }
  return absl::StrJoin(items, ",");
}

std::string HostListOf(const std::vector<const NodeView*>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeView* view : nodes) names.push_back(view->node.name);
  return FoldHostList(names);
}

std::vector<const NodeView*> NodesOf(const ClusterView& cluster, const Partition& partition) {
  std::vector<const NodeView*> nodes;
  nodes.reserve(partition.nodes.size());
  for (const NodeIndex index : partition.nodes) nodes.push_back(&cluster.nodes.at(index));
  return nodes;
}

std::string ShowSharing(const Partition& partition) {
  if (partition.jobs_per_core == 1 && !partition.forces_sharing)
    return partition.exclusive ? "EXCLUSIVE" : "NO";
  return absl::StrCat(partition.forces_sharing ? "FORCE:" : "YES:", partition.jobs_per_core);
}

std::vector<const Partition*> PartitionsOf(const ClusterView& cluster, NodeIndex index) {
  std::vector<const Partition*> partitions;
  for (const PartitionView& each : cluster.partitions) {
    if (std::ranges::binary_search(each.partition.nodes, index))
      partitions.push_back(&each.partition);
  }
  return partitions;
}

int64_t BillingIn(const ClusterView& cluster, const Partition& partition, const Tres& tres) {
  return static_cast<int64_t>(Billing(partition, cluster.priority.billing,
                                      TresOf(tres.cpus, tres.memory, tres.nodes, tres.gres, {})));
}

Tres CapacityOf(const std::vector<const NodeView*>& nodes) {
  Tres tres;
  for (const NodeView* view : nodes) {
    tres.cpus += view->node.cpus;
    tres.memory += view->node.memory;
    for (const Gres& gres : view->node.gres)
      AddResource(tres.gres, {gres.name, gres.type, gres.count});
  }
  tres.billing = tres.cpus;
  return tres;
}

Tres ConfiguredTres(const ClusterView& cluster, NodeIndex index) {
  Tres tres = CapacityOf({&cluster.nodes[index]});
  const std::vector<const Partition*> partitions = PartitionsOf(cluster, index);
  if (!partitions.empty()) tres.billing = 0;
  for (const Partition* partition : partitions)
    tres.billing = std::max(tres.billing, BillingIn(cluster, *partition, tres));
  return tres;
}

Tres UsedTres(const NodeView& view) {
  Tres used{.cpus = view.used_cpus, .memory = view.used_memory};
  for (const GresAllocation& gres : view.used_gres)
    used.gres.push_back({gres.name, gres.type, gres.count});
  return used;
}

}  // namespace weft
