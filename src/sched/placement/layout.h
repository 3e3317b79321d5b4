// A cluster's resources as the numbered columns of its timelines.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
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

// Some of a generic resource that is all alike to the plan, and so has one column.
struct GresLot {
  GresKind kind;
  size_t position = 0;  // In Node::gres.
  bool is_gpu = false;
  std::vector<uint32_t> devices;
  std::optional<uint32_t> pool;  // That they are near.
  // A GPU with shards is a lot of its own, whose column counts those. To take the GPU is to take
  // them all.
  int64_t shares = 1;
  GresKind shard_kind;
  size_t shard_position = 0;
};

// A partition's own counters on a node, in CPUs.
struct PartitionColumns {
  const Partition* partition = nullptr;
  std::optional<size_t> cap;
  std::optional<size_t> socket_caps;  // The first of one for each pool.
  // Jobs that share cores take these, and no units. They are never on a node with other jobs.
  std::optional<size_t> slots;
};

// The columns are: free units in each pool, memory, each GresLot, and those of partitions. A
// pool is a socket, and a unit is the least that a job is given.
struct NodeLayout {
  uint32_t pools = 1;
  uint32_t cpus_per_unit = 1;
  uint32_t cpus_per_core = 1;
  bool counts_memory = true;
  std::vector<GresLot> gres;
  bool has_near_gpus = false;
  std::vector<PartitionColumns> partitions;  // Those that have any.
  Amounts capacity;

  int64_t UnitsPerPool() const { return capacity.front(); }
  size_t MemoryColumn() const { return pools; }
  size_t GresColumn(size_t index) const { return pools + 1 + index; }
  bool CountsCpus(size_t column) const {
    return column < pools || column >= GresColumn(gres.size());
  }
  // Null if it has none.
  const PartitionColumns* ColumnsOf(const Partition* partition) const;
  // Of a job's amounts: the CPUs that it shares with other jobs.
  int64_t SharedCpus(AmountsView taken) const;
  // Of what is free: whether the jobs of any partition but this one share cores here.
  bool HasSharers(AmountsView free, const Partition* except = nullptr) const;
};

// A job's part of one node.
struct NodeClaim {
  NodeIndex node = 0;
  uint32_t tasks = 0;
  uint32_t usable_cpus = 0;
  Mib memory;
  Amounts amounts;
  bool takes_shards = false;  // Rather than whole GPUs.
};

// One more than a position among the reservations. Zero is outside them all.
using ReservationId = uint32_t;

// All that a job takes from the timelines. Ids of cores and devices are picked only at launch.
struct Claim {
  std::vector<NodeClaim> nodes;  // By node.
  Amounts licenses;              // Empty if it takes none.
  ReservationId reservation_id = 0;
};

class Layout {
 public:
  explicit Layout(Cluster cluster);
  // Shapes point into it.
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  ~Layout() = default;

  const Cluster& cluster() const { return cluster_; }
  const NodeLayout& node(NodeIndex index) const { return nodes_[index]; }

  // As the cluster's, but quicker.
  std::optional<NodeIndex> FindNode(Text name) const;
  NodeMask NodesPassing(const FeatureTest& test) const;
  GresKind KindOf(const ResourceCount& gres) const;
  // Those that "gres/NAME:TYPE" stands for. None for any other TRES.
  std::vector<GresKind> KindsOf(Text typed_tres) const;
  Amounts LicenseAmounts(const std::vector<ResourceCount>& licenses) const;
  // What a started job holds. Whatever the cluster no longer has is left out.
  Claim ClaimOf(const Allocation& allocation, bool with_cpus) const;
  // What a claim comes to under limits, without the length.
  Load LoadOf(const Claim& claim, const Partition* partition) const;
  // What a share has of each of Node::gres.
  std::vector<ResourceCount> GresOf(const NodeClaim& node_claim) const;
  const PriorityScale& scale() const { return scale_; }

 private:
  NodeLayout LayOut(const Node& node);
  GresKind Intern(const Gres& gres);
  void AddLots(const Node& node, size_t position, NodeLayout& layout);
  Amounts AmountsOf(NodeIndex index, const NodeAllocation& held, const Partition* partition,
                    bool with_cpus) const;

  Cluster cluster_;
  PriorityScale scale_;
  std::vector<NodeLayout> nodes_;
  absl::flat_hash_map<Text, NodeIndex> by_name_;
  absl::flat_hash_map<Text, NodeMask> by_feature_;
  std::vector<std::string> words_ = {""};  // Names and types of generic resources.
};

// The position in node.gres of what a job holds.
std::optional<size_t> FindGres(const Node& node, const GresAllocation& held);

}  // namespace weft
