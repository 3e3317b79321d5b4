// Facts of a node as sinfo and scontrol both show them.
#pragma once

#include <array>
#include <string>

#include "cli/options/values.h"

namespace weft {

// A node's state as sinfo shows it, in the order in which sinfo sorts.
enum class ShownState : uint8_t {
  kIdle,
  kAllocated,
  kMixed,
  kCompleting,
  kDrained,
  kDraining,
  kDown,
  kReserved,
  kMaintenance
};
ShownState StateOf(const NodeView& view);
// The state's name, with a suffix such as '*' for a node that is not responding, or '~' for one
// that is off.
Cell ShowNodeState(const NodeView& view, bool compact);
// "MIXED+DRAIN"
std::string ShowNodeFlags(const NodeView& view);
// Empty if the node is in service and responding.
std::string NodeReason(const NodeView& view);

// "gpu:a100:2,tmp:890G"
std::string ShowGres(const Node& node);
// "gpu:a100:2(IDX:0-1)"
std::string ShowHeldGres(const std::vector<GresAllocation>& held, const Node* node);

// The host list of some of the cluster's nodes.
std::string HostListOf(const std::vector<const NodeView*>& nodes);
std::vector<const NodeView*> NodesOf(const ClusterView& cluster, const Partition& partition);
std::vector<const NodeView*> AllNodesOf(const ClusterView& cluster);

std::vector<const Partition*> PartitionsOf(const ClusterView& cluster, NodeIndex index);

int64_t BillingIn(const ClusterView& cluster, const Partition& partition, const Tres& tres);
Tres CapacityOf(const std::vector<const NodeView*>& nodes);
// All that the cluster's nodes have.
Tres ClusterTres(const ClusterView& cluster);
// A node's resources. The billing is the highest among the node's partitions.
Tres ConfiguredTres(const ClusterView& cluster, NodeIndex index);
Tres UsedTres(const NodeView& view);

Tres ConfiguredTres(const ClusterView& cluster, const Partition& partition);

// Null if the cluster has no such node, or hides it.
const NodeView* FindNode(const ClusterView& cluster, Text name);

// Counts CPUs or nodes: allocated, idle, other and total.
std::array<int64_t, 4> CountByState(const std::vector<const NodeView*>& nodes, bool cpus);

// "DefCpuPerGPU=4,DefMemPerGPU=8000", or "".
std::string ShowGpuDefaults(const Partition& partition);

// "NO", "FORCE:2" and so on.
std::string ShowSharing(const Partition& partition);

// "1.25", from hundredths, or "N/A".
std::string ShowLoad(std::optional<int64_t> load);

}  // namespace weft
