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
  bool is_per_task = false;  // Otherwise the count is for each node.
};

// Nodes that a job may have together, in tiers of preference. A tier is used only if the earlier
// ones do not suffice.
struct NodePool {
  std::vector<NodeIndex> nodes;
  std::vector<size_t> tier_ends;
  NodeMask members;
  bool tiers_ascend = false;  // Each tier has its nodes in ascending order.
};

struct NodeQuota {
  std::vector<NodeIndex> nodes;  // Ascending.
  uint32_t count = 0;
};

// The nodes that a job may use, regardless of what is free. Many shapes share one Eligibility.
struct Eligibility {
  std::vector<NodePool> pools;  // The job takes all its nodes from a single pool.
  std::vector<NodeQuota> quotas;
  bool last_quota_is_batch_host = false;
  uint32_t most_cpus = 1;  // Of the largest node in the pools.
  // Every scheduling pass tries each pool and quota, so their total size is capped at this multiple
  // of the partition's size. A constraint that exceeds the cap is too_large, and gets no pools.
  static constexpr size_t kMostRepeats = 16;
  bool too_large = false;
};

struct Shape {
  const Partition* partition = nullptr;
  Demand demand;
  std::vector<GresNeed> gres;  // Those of ParsedRequest::gres_per_node, and then of gres_per_task.
  GresKind gpu;                // The kind of GPU for Demand::gpus_per_task_group and gpus_per_job.
  std::vector<int64_t> licenses;  // Like Amounts, but smaller while it is empty.
  std::shared_ptr<const Eligibility> eligible;
  std::vector<NodeIndex> required;  // Ascending.
  std::vector<GresKind> denied_gres;
  ReservationId reservation_id = 0;
  bool magnetic = false;  // The job has not named that reservation.
  std::optional<Duration> vacate_time;
  GresBinding binding = GresBinding::kPrefer;
  bool takes_shards = false;
  std::optional<Uid> user;  // Set only if a node of the partition tracks users.
  // How far the job may be spread: over so many leaf switches or base blocks, and below one switch
  // or block of this level.
  uint32_t most_leaves = UINT32_MAX;
  uint32_t highest_level = UINT32_MAX;

  Entitlement entitlement() const { return {reservation_id, vacate_time}; }
  // How long the resource plan holds resources for the job. A job without a time limit is assumed
  // to run for a year.
  Duration PlannedLength() const { return std::min(demand.time_limit, kPlanningHorizon); }
  static constexpr Duration kPlanningHorizon = std::chrono::days(365);
};

// Why a job can never use a node, regardless of what is free on it.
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

// Which nodes reservations and node leases allow a job to use. Each list is ascending.
struct NodeAccess {
  ReservationId reservation_id = 0;
  bool confined = false;  // The job may use only the `reserved` nodes.
  std::vector<NodeIndex> reserved;
  // These are taken first: the nodes leased to the job's owner, and those of a reservation that
  // does not confine the job.
  std::vector<NodeIndex> own;
  // Nodes leased to other users, which the job may not use.
  std::vector<NodeIndex> lent_out;

  auto operator<=>(const NodeAccess&) const = default;
};

// Makes the shapes for one layout, and caches their eligibilities.
class ShapeMaker {
 public:
  Shape Make(const Layout& layout, const Partition& partition, const ResourceRequest& request,
             const ParsedRequest& parsed, const Demand& demand, const NodeAccess& access);
  // Drops the cached eligibilities that no shape uses.
  void Sweep();

 private:
  // The key holds a request with only the fields that affect the choice of nodes, and whether that
  // request names all of the job's nodes.
  std::map<std::tuple<ResourceRequest, bool, NodeAccess>, std::shared_ptr<const Eligibility>>
      known_;
};

}  // namespace weft
