#include "sched/placement/shape.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace weft {
namespace {

std::vector<NodeIndex> Among(std::vector<NodeIndex> nodes, const NodeMask& mask) {
  std::erase_if(nodes, [&mask](NodeIndex index) { return !mask.Has(index); });
  return nodes;
}

// Preferred nodes come first, then the job's `own` nodes, and then the lowest weight.
NodePool MakePool(const Cluster& cluster, const std::vector<NodeIndex>& nodes,
                  const NodeMask& preferred, const std::vector<NodeIndex>& own) {
  std::vector<std::pair<std::tuple<bool, bool, uint32_t>, NodeIndex>> ranked;
  for (const NodeIndex index : nodes) {
    const Node& node = cluster.nodes[index];
    ranked.push_back(
        {{!preferred.Has(index), !std::ranges::binary_search(own, index), node.weight}, index});
  }
  std::ranges::sort(ranked);
  NodePool pool{.members = NodeMask(cluster.nodes.size())};
  for (size_t i = 0; i < ranked.size(); ++i) {
    pool.nodes.push_back(ranked[i].second);
    pool.members.Set(ranked[i].second);
    if (i + 1 == ranked.size() || ranked[i + 1].first != ranked[i].first)
      pool.tier_ends.push_back(i + 1);
  }
  pool.tiers_ascend = true;
  return pool;
}

Eligibility FindEligible(const Layout& layout, const Partition& partition,
                         const ResourceRequest& request, const ParsedRequest& parsed,
                         bool all_named, const NodeAccess& access) {
  constexpr size_t kSmallPartition = 1024;
  const NodeMatcher matcher(layout, request, parsed);
  NodeMask eligible(layout.cluster().nodes.size());
  for (const NodeIndex index : partition.nodes) {
    eligible.Set(index,
                 matcher.FindMismatch(index) == Mismatch::kNone &&
                     !std::ranges::binary_search(access.lent_out, index) &&
                     (!access.confined || std::ranges::binary_search(access.reserved, index)));
  }
  for (const NodeIndex lent : access.lent_out) {
    if (!request.exclusive_leaves) break;
    for (const NodeIndex index : layout.LeafOf(partition, lent)) eligible.Set(index, false);
  }
  const auto passing = [&](const FeatureTest& test) {
    NodeMask mask = layout.NodesPassing(test);
    for (size_t i = 0; i < mask.words().size(); ++i) mask.words()[i] &= eligible.words()[i];
    return mask;
  };

  Eligibility result;
  const size_t most = Eligibility::kMostRepeats * std::max(partition.nodes.size(), kSmallPartition);
  size_t named = 0;
  for (const Constraint::Quota& quota : parsed.constraint.quotas) {
    result.quotas.push_back({Among(partition.nodes, passing(quota.test)), quota.nodes});
    named += result.quotas.back().nodes.size();
    if (named > most) return {.too_large = true};
  }
  if (parsed.batch_host) {
    result.quotas.push_back({Among(partition.nodes, passing(*parsed.batch_host)), 1});
    result.last_quota_is_batch_host = true;
  }
  std::vector<FeatureTest> choices = parsed.constraint.one_of;
  if (choices.empty()) choices.emplace_back();
  const NodeMask preferred = layout.NodesPassing(parsed.prefer.every_node);
  std::set<FeatureTest::Bits> seen;
  for (const FeatureTest& choice : choices) {
    const NodeMask mask = passing(choice);
    if (!seen.insert(mask.words()).second) continue;
    const std::vector<NodeIndex> nodes = Among(partition.nodes, mask);
    named += nodes.size();
    if (named > most) return {.too_large = true};
    if (!std::ranges::includes(nodes, parsed.required_nodes)) continue;
    for (const NodeIndex node : nodes)
      result.most_cpus = std::max(result.most_cpus, layout.cluster().nodes[node].EffectiveCpus());
    result.pools.push_back(MakePool(layout.cluster(), all_named ? parsed.required_nodes : nodes,
                                    preferred, access.own));
  }
  return result;
}

}  // namespace

Mismatch NodeMatcher::FindMismatch(NodeIndex index) const {
  const Node& node = cluster_.nodes[index];
  if (std::ranges::binary_search(parsed_.excluded_nodes, index)) return Mismatch::kExcluded;
  if (!has_features_.Has(index)) return Mismatch::kFeatures;
  if (node.sockets < request_.sockets_per_node) return Mismatch::kSockets;
  if (node.cores_per_socket < request_.cores_per_socket) return Mismatch::kCores;
  if (node.threads_per_core < request_.threads_per_core) return Mismatch::kThreads;
  if (node.tmp_disk < request_.tmp_disk && cluster_.settings.node_rules.scratch.gres.empty())
    return Mismatch::kTmpDisk;
  return Mismatch::kNone;
}

void ShapeMaker::Sweep() {
  std::erase_if(known_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

Shape ShapeMaker::Make(const Layout& layout, const Partition& partition,
                       const ResourceRequest& request, const ParsedRequest& parsed,
                       const Demand& demand, const NodeAccess& access) {
  Shape shape;
  shape.partition = &partition;
  shape.demand = demand;
  for (const ResourceCount& gres : parsed.gres_per_node)
    shape.gres.push_back({layout.KindOf(gres), gres.count, gres.name == kShard});
  for (const ResourceCount& gres : parsed.gres_per_task)
    shape.gres.push_back({layout.KindOf(gres), gres.count, gres.name == kShard, true});
  shape.takes_shards = std::ranges::any_of(shape.gres, &GresNeed::of_shards);
  shape.binding = request.gres_binding;
  const ResourceCount& typed =
      parsed.gpus_per_task.type.empty() ? parsed.gpus_per_job : parsed.gpus_per_task;
  shape.gpu = layout.KindOf({std::string(kGpu), typed.type});
  const Amounts licenses = layout.LicenseAmounts(parsed.licenses);
  shape.licenses.assign(licenses.begin(), licenses.end());
  shape.required = parsed.required_nodes;
  shape.reservation_id = access.reservation_id;
  shape.vacate_time = request.vacate_time;
  for (const std::string& name : partition.denied_gres)
    shape.denied_gres.push_back(layout.KindOf({name}));

  const bool all_named = shape.required.size() == demand.max_nodes;
  const ResourceRequest of_nodes{.partitions = {partition.name},
                                 .max_nodes = parsed.chooses_among_listed ? 1U : 0U,
                                 .sockets_per_node = request.sockets_per_node,
                                 .cores_per_socket = request.cores_per_socket,
                                 .threads_per_core = request.threads_per_core,
                                 .tmp_disk = request.tmp_disk,
                                 .constraint = request.constraint,
                                 .prefer = request.prefer,
                                 .required_nodes = request.required_nodes,
                                 .excluded_nodes = request.excluded_nodes,
                                 .exclusive_leaves = demand.exclusive_leaves,
                                 .batch_features = request.batch_features};
  std::shared_ptr<const Eligibility>& known = known_[{of_nodes, all_named, access}];
  if (!known)
    known = std::make_shared<Eligibility>(
        FindEligible(layout, partition, of_nodes, parsed, all_named, access));
  shape.eligible = known;
  return shape;
}

}  // namespace weft
