// A request compiled for one partition, with no strings left in it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "policy/demand.h"
#include "sched/placement/layout.h"
#include "sched/placement/node_mask.h"

namespace weft {

struct GresNeed {
  GresKind kind;
  int64_t count = 0;
  bool of_shards = false;
};

// Nodes that a job may have together. Each tier is used only if the earlier ones do not suffice.
struct NodePool {
  std::vector<NodeIndex> nodes;
  std::vector<size_t> tier_ends;
  NodeMask members;
};

struct NodeQuota {
  std::vector<NodeIndex> nodes;  // Ascending.
  uint32_t count = 0;
};

// The nodes that a job may have, whatever is free. Many shapes share one.
struct Eligibility {
  std::vector<NodePool> pools;  // The job takes all its nodes from one of them.
  std::vector<NodeQuota> quotas;
  // Every pass of the scheduler tries each pool and quota. A constraint whose choices and counts
  // name the partition's nodes more than so many times over is refused, and has no pools.
  static constexpr size_t kMostRepeats = 16;
  bool too_large = false;
};

struct Shape {
  const Partition* partition = nullptr;
  Demand demand;
  std::vector<GresNeed> gres_per_node;
  GresKind gpu;  // Of Demand::gpus_per_slot and gpus_per_job.
  Amounts licenses;
  std::shared_ptr<const Eligibility> eligible;
  std::vector<NodeIndex> required;  // Ascending.
  std::vector<GresKind> denied_gres;
  ReservationId reservation_id = 0;
  GresBinding binding = GresBinding::kPrefer;
  bool takes_shards = false;

  // How long the plan keeps resources for it. A job without a limit is taken to run for a year.
  Duration PlannedLength() const { return std::min(demand.time_limit, kPlanningHorizon); }
  static constexpr Duration kPlanningHorizon = std::chrono::days(365);
};

// Why a job may never use a node, whatever is free on it.
enum class Mismatch : uint8_t { kNone, kExcluded, kFeatures, kSockets, kCores, kThreads, kTmpDisk };
class NodeMatcher {
 public:
  NodeMatcher(const Layout& layout, const ResourceRequest& request, const ParsedRequest& parsed)
      : cluster_(layout.cluster()),
        request_(request),
        parsed_(parsed),
        has_features_(layout.NodesPassing(parsed.constraint.every_node)) {}

  Mismatch FindMismatch(NodeIndex index) const;

 private:
  const Cluster& cluster_;
  const ResourceRequest& request_;
  const ParsedRequest& parsed_;
  NodeMask has_features_;
};

// Which nodes reservations and leases leave to a job. Each list is ascending.
struct NodeAccess {
  ReservationId reservation_id = 0;
  std::vector<NodeIndex> reserved;  // With a fence, it has no others.
  std::vector<NodeIndex> own;       // Leased to its owner, and taken first.
  std::vector<NodeIndex> lent_out;

  auto operator<=>(const NodeAccess&) const = default;
};

// Makes the shapes of one layout, and remembers the eligibilities that are in use.
class ShapeMaker {
 public:
  Shape Make(const Layout& layout, const Partition& partition, const ResourceRequest& request,
             const ParsedRequest& parsed, const Demand& demand, const NodeAccess& access);
  void Sweep();

 private:
  // The request has only the fields that bear on nodes. The flag is whether it names all of its
  // own.
  std::map<std::tuple<ResourceRequest, bool, NodeAccess>, std::shared_ptr<const Eligibility>>
      known_;
};

}  // namespace weft
