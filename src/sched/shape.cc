#include "sched/shape.h"

#include <algorithm>
#include <tuple>

namespace weft {
namespace {

std::vector<NodeIndex> Passing(const Cluster& cluster, std::vector<NodeIndex> nodes,
                               const FeatureTest& test) {
  std::erase_if(nodes,
                [&](NodeIndex index) { return !test.Passes(cluster.nodes[index].features); });
  return nodes;
}

// Preferred nodes come first, then the owner's own, and then those of least weight.
NodePool MakePool(const Cluster& cluster, const std::vector<NodeIndex>& nodes,
                  const FeatureTest& preferred, const std::vector<NodeIndex>& own) {
  std::vector<std::pair<std::tuple<bool, bool, uint32_t>, NodeIndex>> ranked;
  for (const NodeIndex index : nodes) {
    const Node& node = cluster.nodes[index];
    ranked.push_back(
        {{!preferred.Passes(node.features), !std::ranges::binary_search(own, index), node.weight},
         index});
  }
  std::ranges::sort(ranked);
  NodePool pool{.members = NodeMask(cluster.nodes.size())};
  for (size_t i = 0; i < ranked.size(); ++i) {
    pool.nodes.push_back(ranked[i].second);
    pool.members.Set(ranked[i].second);
    if (i + 1 == ranked.size() || ranked[i + 1].first != ranked[i].first)
      pool.tier_ends.push_back(i + 1);
  }
  return pool;
}

Eligibility FindEligible(const Cluster& cluster, const Partition& partition,
                         const ResourceRequest& request, const ParsedRequest& parsed,
                         bool all_named, const NodeAccess& access) {
  Eligibility result;
  std::vector<NodeIndex> eligible = partition.nodes;
  std::erase_if(eligible, [&](NodeIndex index) {
    return FindMismatch(cluster, index, request, parsed) != Mismatch::kNone ||
           std::ranges::binary_search(access.lent_out, index) ||
           (access.fence != 0 && !std::ranges::binary_search(access.reserved, index));
  });
  for (const Constraint::Quota& quota : parsed.constraint.quotas) {
    result.quotas.push_back({Passing(cluster, eligible, quota.test), quota.nodes});
  }
  std::vector<FeatureTest> choices = parsed.constraint.one_of;
  if (choices.empty()) choices.emplace_back();
  for (const FeatureTest& choice : choices) {
    const std::vector<NodeIndex> nodes = Passing(cluster, eligible, choice);
    if (!std::ranges::includes(nodes, parsed.required_nodes)) continue;
    result.pools.push_back(MakePool(cluster, all_named ? parsed.required_nodes : nodes,
                                    parsed.prefer.every_node, access.own));
  }
  return result;
}

}  // namespace

Mismatch FindMismatch(const Cluster& cluster, NodeIndex index, const ResourceRequest& request,
                      const ParsedRequest& parsed) {
  const Node& node = cluster.nodes[index];
  if (std::ranges::binary_search(parsed.excluded_nodes, index)) return Mismatch::kExcluded;
  if (!parsed.constraint.every_node.Passes(node.features)) return Mismatch::kFeatures;
  if (node.sockets < request.sockets_per_node) return Mismatch::kSockets;
  if (node.cores_per_socket < request.cores_per_socket) return Mismatch::kCores;
  if (node.threads_per_core < request.threads_per_core) return Mismatch::kThreads;
  if (node.tmp_disk < request.tmp_disk && cluster.settings.node_rules.scratch.gres.empty())
    return Mismatch::kTmpDisk;
  return Mismatch::kNone;
}

void ShapeMaker::Sweep() {
  std::erase_if(known_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

Shape ShapeMaker::Make(const Layout& layout, const Partition& partition,
                       const ResourceRequest& request, const ParsedRequest& parsed,
                       const Demand& demand, const NodeAccess& access) {
  const Cluster& cluster = layout.cluster();
  Shape shape;
  shape.partition = &partition;
  shape.demand = demand;
  for (const ResourceCount& gres : parsed.gres_per_node)
    shape.gres_per_node.push_back({layout.KindOf(gres), gres.count, gres.name == kShard});
  shape.takes_shards = std::ranges::any_of(shape.gres_per_node, &GresNeed::of_shards);
  shape.binding = request.gres_binding;
  const ResourceCount& typed =
      parsed.gpus_per_task.type.empty() ? parsed.gpus_per_job : parsed.gpus_per_task;
  shape.gpu = layout.KindOf({std::string(kGpu), typed.type});
  shape.licenses = layout.LicenseAmounts(parsed.licenses);
  shape.required = parsed.required_nodes;
  shape.fence = access.fence;
  for (const std::string& name : partition.denied_gres)
    shape.denied_gres.push_back(layout.KindOf({name}));

  const bool all_named = shape.required.size() == demand.max_nodes;
  const ResourceRequest of_nodes{.partitions = {partition.name},
                                 .sockets_per_node = request.sockets_per_node,
                                 .cores_per_socket = request.cores_per_socket,
                                 .threads_per_core = request.threads_per_core,
                                 .tmp_disk = request.tmp_disk,
                                 .constraint = request.constraint,
                                 .prefer = request.prefer,
                                 .required_nodes = request.required_nodes,
                                 .excluded_nodes = request.excluded_nodes};
  std::shared_ptr<const Eligibility>& known = known_[{of_nodes, all_named, access}];
  if (!known)
    known = std::make_shared<Eligibility>(
        FindEligible(cluster, partition, of_nodes, parsed, all_named, access));
  shape.eligible = known;
  return shape;
}

}  // namespace weft
