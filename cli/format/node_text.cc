#include "cli/format/node_text.h"

#include <array>

#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "policy/billing.h"

namespace weft {
namespace {

ShownState UseOf(const NodeView& view) {
  if (view.used_cpus == 0) return view.has_suspended_jobs ? ShownState::kMixed : ShownState::kIdle;
  return view.used_cpus < view.node.EffectiveCpus() ? ShownState::kMixed : ShownState::kAllocated;
}

// The character after a state's name.
Text StateSuffix(const NodeView& view) {
  const NodeStatus& status = view.status;
  constexpr auto kOfPower = std::to_array<Text>({"", "%", "~", "#"});
  if (status.reboot_issued) return "^";
  if (status.reboot_requested) return "@";
  if (status.power != PowerState::kOn) return kOfPower.at(static_cast<size_t>(status.power));
  if (status.power_down_requested) return "!";
  if (!view.responding) return "*";
  return view.planned && view.used_cpus > 0 ? "-" : "";
}

}  // namespace

ShownState StateOf(const NodeView& view) {
  if (view.status.reboot_issued) return ShownState::kDown;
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
  if (view.is_future) return {compact ? "futr" : "future", static_cast<int64_t>(state)};
  if (view.planned && StateOf(view) == ShownState::kIdle && StateSuffix(view).empty())
    return {compact ? "plnd" : "planned", static_cast<int64_t>(state)};
  if (view.failing && !view.status.reboot_issued) {
    const Text failing = compact ? "failg" : "failing";
    return {
        absl::StrCat(StateOf(view) == ShownState::kDraining ? failing : "fail", StateSuffix(view)),
        static_cast<int64_t>(state)};
  }
  const Text rebooting = compact ? "boot" : "reboot";
  return {absl::StrCat(view.status.reboot_issued ? rebooting : (compact ? kShort : kLong).at(state),
                       StateSuffix(view)),
          static_cast<int64_t>(state)};
}

std::string ShowNodeFlags(const NodeView& view) {
  if (view.is_future) return "FUTURE";
  constexpr auto kUse = std::to_array<Text>({"IDLE", "ALLOCATED", "MIXED"});
  const NodeStatus& status = view.status;
  std::string text(StateOf(view) == ShownState::kDown ? "DOWN"
                                                      : kUse.at(static_cast<size_t>(UseOf(view))));
  for (const auto& [is_set, flag] :
       {std::pair{view.node.is_cloud, "CLOUD"},
        {view.completing, "COMPLETING"},
        {status.state == NodeState::kDrain, view.failing ? "FAIL" : "DRAIN"},
        {view.node.is_dynamic, "DYNAMIC_NORM"},
        {view.in_maintenance, "MAINTENANCE"},
        {status.power_down_requested, "POWER_DOWN"},
        {status.power == PowerState::kOff, "POWERED_DOWN"},
        {status.reboot_requested, "REBOOT_REQUESTED"},
        {status.reboot_issued, "REBOOT_ISSUED"},
        {view.reserved, "RESERVED"},
        {view.planned, "PLANNED"},
        {status.power == PowerState::kPoweringDown, "POWERING_DOWN"},
        {!view.responding, "NOT_RESPONDING"},
        {status.power == PowerState::kPoweringUp, "POWERING_UP"}}) {
    if (is_set) absl::StrAppend(&text, "+", flag);
  }
  return text;
}

std::string NodeReason(const NodeView& view) {
  return view.status.reason.empty() && !view.responding && !view.is_future ? "Not responding"
                                                                           : view.status.reason;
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
    tres.cpus += view->node.EffectiveCpus();
    tres.memory += view->node.memory;
    for (const Gres& gres : view->node.gres)
      AddResource(tres.gres, {gres.name, gres.type, gres.count});
  }
  tres.billing = tres.cpus;
  return tres;
}

std::vector<const NodeView*> AllNodesOf(const ClusterView& cluster) {
  std::vector<const NodeView*> nodes;
  nodes.reserve(cluster.nodes.size());
  for (const NodeView& view : cluster.nodes) nodes.push_back(&view);
  return nodes;
}

Tres ClusterTres(const ClusterView& cluster) {
  Tres tres = CapacityOf(AllNodesOf(cluster));
  tres.nodes = std::ssize(cluster.nodes);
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

Tres ConfiguredTres(const ClusterView& cluster, const Partition& partition) {
  Tres tres = CapacityOf(NodesOf(cluster, partition));
  tres.nodes = std::ssize(partition.nodes);
  tres.billing = BillingIn(cluster, partition, tres);
  return tres;
}

const NodeView* FindNode(const ClusterView& cluster, Text name) {
  const auto found = std::ranges::lower_bound(
      cluster.nodes, name, HostLess, [](const NodeView& view) -> Text { return view.node.name; });
  return found != cluster.nodes.end() && found->node.name == name ? &*found : nullptr;
}

std::array<int64_t, 4> CountByState(const std::vector<const NodeView*>& nodes, bool cpus) {
  std::array<int64_t, 4> sums{};
  for (const NodeView* view : nodes) {
    const bool takes_jobs = view->responding && view->status.state == NodeState::kInService;
    const int64_t all = cpus ? view->node.cpus : 1;
    const int64_t used = std::min<int64_t>(view->used_cpus, all);
    sums[0] += used;
    sums[takes_jobs ? 1 : 2] += all - used;
    sums[3] += all;
  }
  return sums;
}

std::string ShowGpuDefaults(const Partition& partition) {
  const JobDefaults& defaults = partition.defaults;
  std::vector<std::string> items;
  if (defaults.cpus_per_gpu > 0)
    items.push_back(absl::StrCat("DefCpuPerGPU=", defaults.cpus_per_gpu));
  if (defaults.memory_per_gpu > Mib())
    items.push_back(absl::StrCat("DefMemPerGPU=", defaults.memory_per_gpu.value()));
  return absl::StrJoin(items, ",");
}

Tres UsedTres(const NodeView& view) {
  Tres used{.cpus = view.used_cpus, .memory = view.used_memory};
  for (const GresAllocation& gres : view.used_gres)
    used.gres.push_back({gres.name, gres.type, gres.count});
  return used;
}

std::string ShowLoad(std::optional<int64_t> load) {
  return load ? absl::StrCat(*load / 100, ".", absl::Dec(*load % 100, absl::kZeroPad2)) : "N/A";
}

}  // namespace weft
