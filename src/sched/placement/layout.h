// Describes a cluster's resources as numbered columns, which the resource plan's timelines count.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/strong.h"
#include "model/cluster.h"
#include "model/constraint.h"
#include "policy/limit_counters.h"
#include "policy/priority.h"
#include "sched/placement/node_mask.h"
#include "sched/placement/timeline.h"

namespace weft {

// A generic resource's name and type as integers.
struct GresKind {
  static constexpr int kAnyType = 0;
  static constexpr int kUnknown = -1;

  int name = kUnknown;
  int type = kAnyType;

  bool Accepts(GresKind offered) const {
    return name == offered.name && (type == kAnyType || type == offered.type);
  }
};

// A lot is a group of one node's generic resources that are interchangeable in planning. Each lot
// has one column.
struct GresLot {
  GresKind kind;
  size_t position = 0;  // The index in Node::gres.
  bool is_gpu = false;
  std::vector<uint32_t> devices;
  std::optional<uint32_t> pool;  // The pool that the devices are near, if known.
  // How many of the column's counts make one device. A GPU with shards is a lot of its own whose
  // column counts shards, and taking the whole GPU takes them all.
  int64_t shares = 1;
  GresKind shard_kind;
  size_t shard_position = 0;
};

// The columns that one partition adds to a node. All of them count CPUs.
struct PartitionColumns {
  const Partition* partition = nullptr;
  std::optional<size_t> cap;
  // MaxCPUsPerSocket: the first of a series of columns, one for each pool.
  std::optional<size_t> socket_caps;
  // For OverSubscribe: jobs that share cores take from this column instead of the pools. They never
  // run on a node together with jobs that do not share.
  std::optional<size_t> shared_cpus;
  bool exclusive_user = false;  // This needs no column, since NodeUsers enforces it.
};

// The columns of one node, in order: the units of each pool, memory, each GresLot, and the
// PartitionColumns. A pool is a socket. A unit is the smallest amount of CPU that a job is given: a
// thread, a core or a socket.
struct NodeLayout {
  uint32_t pools = 1;
  uint32_t sockets = 1;  // More than `pools` if each socket has one core.
  uint32_t cpus_per_unit = 1;
  uint32_t cpus_per_core = 1;
  int64_t units_per_pool = 1;  // Including those that are kept for the system.
  int64_t units = 1;           // Those of all pools that jobs may have.
  bool counts_memory = true;
  std::vector<GresLot> gres;
  bool has_near_gpus = false;
  std::vector<PartitionColumns>
      partitions;             // Only the partitions that add columns or have ExclusiveUser.
  bool tracks_users = false;  // See UserTracking.
  Amounts capacity;

  size_t MemoryColumn() const { return pools; }
  size_t GresColumn(size_t index) const { return pools + 1 + index; }
  bool CountsCpus(size_t column) const {
    return column < pools || column >= GresColumn(gres.size());
  }
  // Null if the partition adds no columns.
  const PartitionColumns* ColumnsOf(const Partition* partition) const;
  // Given what a job has taken, how many CPUs it shares with other jobs.
  int64_t SharedCpus(AmountsView taken) const;
  // Given what is free, how many CPUs no job uses. Negative if there are more jobs than cores.
  int64_t IdleCpus(AmountsView free) const;
  // Given what is free, whether jobs of any partition but `except` share cores on this node.
  bool HasSharers(AmountsView free, const Partition* except = nullptr) const;
};

// A job's part of one node.
struct NodeClaim {
  NodeIndex node = 0;
  uint32_t tasks = 0;
  uint32_t usable_cpus = 0;
  Mib memory;
  Amounts amounts;
  bool takes_shards = false;    // The GRES amounts are shards rather than whole GPUs.
  bool exclusive_user = false;  // No other user's job may be on the node meanwhile.
};

// See ReservationIdOf. Zero means no reservation.
using ReservationId = uint64_t;

// What decides how much of the reserved resources a job may use.
struct Entitlement {
  ReservationId reservation_id = 0;
  // See ResourceRequest. It counts only without a reservation.
  std::optional<Duration> vacate_time;
};

// Everything that a job takes from the resource plan, as counts. The ids of cores and devices are
// picked only at launch.
struct Claim {
  std::vector<NodeClaim> nodes;  // In ascending order of node.
  Amounts licenses;              // Empty if the job takes none.
  ReservationId reservation_id = 0;
  std::optional<Uid> user;  // May be missing if none of the nodes tracks users.
  // For --exclusive=topo: all nodes on the job's leaves, ascending. The plan takes the whole of
  // each, on top of `nodes`.
  std::vector<NodeIndex> leaf_nodes;
};

// Where the resource plan notes whose jobs are on a node. Each user then needs shapes of their own,
// so that is done everywhere only once a job has asked for --exclusive=user.
enum class UserTracking : uint8_t { kByPartition, kEverywhere };

class Layout {
 public:
  // With `previous`, which must have the same indexes and class settings, shapes made for that
  // layout stay valid in each partition whose PlacementRules are still the same object.
  explicit Layout(Cluster cluster, const Layout* previous = nullptr,
                  UserTracking tracking = UserTracking::kByPartition);
  // Not copyable, because its indexes point into its own cluster.
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  ~Layout() = default;

  const Cluster& cluster() const { return cluster_; }
  const NodeLayout& node(NodeIndex index) const { return nodes_[index]; }

  // Like Cluster::FindNode, but by hash.
  std::optional<NodeIndex> FindNode(Text name) const;
  // The partition as shapes and columns point to it: see PlacementRulesOf. Null if there is none.
  std::shared_ptr<const Partition> PlacementRules(Text partition) const;
  // The switches or blocks of the partition's topology, by level. Empty if it has none.
  std::span<const Switch> SwitchesOf(const Partition& partition) const;
  // The nodes on the same leaf switch or base block as this one. Empty if it is on none.
  std::span<const NodeIndex> LeafOf(const Partition& partition, NodeIndex node) const;
  // What Claim::leaf_nodes is for a job on these nodes.
  std::vector<NodeIndex> LeafNodesOf(const Partition& partition,
                                     const std::vector<NodeClaim>& nodes) const;
  // Whether any node of the partition tracks users, so that where a job fits depends on its user.
  bool TracksUsers(Text partition) const { return tracking_users_.contains(partition); }
  UserTracking user_tracking() const { return user_tracking_; }
  // Whether a claim on this node in the other layout is valid in this one.
  bool SameColumns(const Layout& other, NodeIndex index) const;
  NodeMask NodesPassing(const FeatureTest& test) const;
  GresKind KindOf(const ResourceCount& gres) const;
  // The kinds that the TRES "gres/NAME:TYPE" stands for. Empty for any other TRES.
  std::vector<GresKind> KindsOf(Text typed_tres) const;
  Amounts LicenseAmounts(const std::vector<ResourceCount>& licenses) const;
  // The claim of a started job. Resources that have since left the configuration are omitted.
  Claim ClaimOf(const Allocation& allocation, bool with_cpus) const;
  // What a claim counts as under limits. Load::length is left at zero.
  Load LoadOf(const Claim& claim, const Partition* partition) const;
  // How much a node claim holds of each entry of Node::gres.
  std::vector<ResourceCount> GresOf(const NodeClaim& node_claim) const;
  const PriorityScale& scale() const { return scale_; }

 private:
  NodeLayout LayOut(const Node& node);
  void FindWhereUsersAreTracked();
  GresKind Intern(const Gres& gres);
  void AddLots(const Node& node, size_t position, NodeLayout& layout);
  Amounts AmountsOf(NodeIndex index, const NodeAllocation& held, const Partition* partition,
                    bool with_cpus) const;

  Cluster cluster_;
  PriorityScale scale_;
  UserTracking user_tracking_;
  std::vector<NodeLayout> nodes_;
  absl::flat_hash_map<Text, std::shared_ptr<const Partition>> placement_rules_;
  absl::flat_hash_set<Text> tracking_users_;  // Names of partitions.
  // The keys are copies, so that a look-up need not touch the node.
  absl::flat_hash_map<std::string, NodeIndex> by_name_;
  absl::flat_hash_map<Text, NodeMask> by_feature_;
  absl::flat_hash_map<Text, std::span<const Switch>> by_topology_;
  // By the topology's first switch, and by node.
  absl::flat_hash_map<std::pair<const Switch*, NodeIndex>, const Switch*> leaves_;
  std::vector<std::string> words_ = {""};  // Names and types of generic resources.
};

// The index in node.gres of the resource that a job holds.
std::optional<size_t> FindGres(const Node& node, const GresAllocation& held);

}  // namespace weft
