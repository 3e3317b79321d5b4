#include "sched/placement/impossibility.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "sched/placement/node_fit.h"
#include "sched/placement/placement.h"

namespace weft {
namespace {

class Explainer {
 public:
  Explainer(const Layout& layout, const Shape& shape, const ResourceRequest& request,
            const ParsedRequest& parsed)
      : layout_(layout),
        cluster_(layout.cluster()),
        shape_(shape),
        request_(request),
        parsed_(parsed),
        matcher_(layout, request, parsed) {}

  std::string Explain() const {
    for (const NodeIndex node : shape_.required) {
      if (!std::ranges::binary_search(shape_.partition->nodes, node)) {
        return absl::StrCat(cluster_.nodes[node].name, " is not in partition ",
                            shape_.partition->name);
      }
      if (std::string why = WhyNone({node}, cluster_.nodes[node].name); !why.empty()) return why;
    }
    if (std::string why =
            WhyNone(shape_.partition->nodes, "a node of partition " + shape_.partition->name);
        !why.empty())
      return why;
    if (const Eligibility& eligible = *shape_.eligible;
        eligible.last_quota_is_batch_host && eligible.quotas.back().nodes.empty())
      return absl::StrCat("none of the nodes that the job may use has the features of --batch, ",
                          Quoted(request_.batch_features));
    return WhyTooFew();
  }

  // Whether every node of the partition suits the job, and there are just too few of them.
  bool OnlyTooLarge() const {
    return shape_.required.empty() && shape_.eligible->quotas.empty() &&
           shape_.demand.task_groups > 0 &&
           shape_.demand.max_nodes >= shape_.partition->nodes.size() && request_.max_nodes == 0 &&
           std::ranges::all_of(shape_.partition->nodes,
                               [this](NodeIndex node) { return Most(node).has_value(); });
  }

 private:
  std::optional<Portion> Most(NodeIndex node) const {
    if (matcher_.FindMismatch(node) != Mismatch::kNone) return std::nullopt;
    return LargestPortion(shape_, layout_.node(node), layout_.node(node).capacity);
  }

  // Why the node that comes closest cannot hold any part of the job, or "" if one of `nodes` can.
  std::string WhyNone(const std::vector<NodeIndex>& nodes, const std::string& where) const {
    Mismatch mismatch = Mismatch::kNone;
    std::optional<Shortfall> nearest;
    for (const NodeIndex node : nodes) {
      if (const Mismatch found = matcher_.FindMismatch(node); found != Mismatch::kNone) {
        mismatch = std::max(mismatch, found);
        continue;
      }
      const auto shortfall = Fit(shape_, layout_.node(node), layout_.node(node).capacity,
                                 SmallestPortion(shape_.demand));
      if (!shortfall) return "";
      const auto rank = [](const Shortfall& s) { return std::tie(s.what, s.gres, s.free); };
      if (!nearest || rank(*shortfall) > rank(*nearest)) nearest = shortfall;
    }
    return nearest ? Describe(*nearest, nodes, where) : Describe(mismatch, nodes, where);
  }

  std::string Describe(Mismatch mismatch, const std::vector<NodeIndex>& nodes,
                       const std::string& where) const {
    const auto most = [&](auto member) {
      auto largest = cluster_.nodes[nodes.front()].*member;
      for (const NodeIndex node : nodes) largest = std::max(largest, cluster_.nodes[node].*member);
      return largest;
    };
    const auto compare = [&where](Text option, const auto& asked, const auto& largest) {
      return absl::StrCat("the job asks for --", option, "=", asked, ", but ", where,
                          " has at most ", largest);
    };
    switch (mismatch) {
      case Mismatch::kNone:
        return absl::StrCat("partition ", shape_.partition->name, " has no nodes");
      case Mismatch::kExcluded:
        return absl::StrCat("every node of partition ", shape_.partition->name, " is excluded");
      case Mismatch::kFeatures:
        return absl::StrCat("the constraint ", Quoted(request_.constraint), " is not met by ",
                            where);
      case Mismatch::kSockets:
        return compare("sockets-per-node", request_.sockets_per_node, most(&Node::sockets));
      case Mismatch::kCores:
        return compare("cores-per-socket", request_.cores_per_socket,
                       most(&Node::cores_per_socket));
      case Mismatch::kThreads:
        return compare("threads-per-core", request_.threads_per_core,
                       most(&Node::threads_per_core));
      case Mismatch::kTmpDisk:
        return compare("tmp", FormatSize(request_.tmp_disk), FormatSize(most(&Node::tmp_disk)));
    }
    return "";
  }

  std::string Describe(const Shortfall& shortfall, const std::vector<NodeIndex>& nodes,
                       const std::string& where) const {
    const auto& [what, needed, free, gres] = shortfall;
    const std::string cpus =
        absl::StrCat("the job needs ", Plural(needed, "CPU"), " on a node, but ");
    switch (what) {
      case Shortfall::Of::kCpus:
        return absl::StrCat(cpus, where, " has at most ", free);
      case Shortfall::Of::kSocketTasks:
        return absl::StrCat("the job needs ", Plural(needed, "task"),
                            " on a node, but --ntasks-per-socket=", request_.tasks_per_socket,
                            " allows at most ", free, " on ", where);
      case Shortfall::Of::kSocketCpus:
        return absl::StrCat(cpus, "its socket options leave at most ", free, " on ", where);
      case Shortfall::Of::kPartitionCpus:
        return absl::StrCat(cpus, "partition ", shape_.partition->name, " allows at most ", free,
                            " (MaxCPUsPerNode)");
      case Shortfall::Of::kPartitionSocketCpus:
        return absl::StrCat(cpus, "partition ", shape_.partition->name, " allows at most ", free,
                            " (MaxCPUsPerSocket)");
      case Shortfall::Of::kGpuSocketCpus:
        return absl::StrCat(cpus, where, " has at most ", free,
                            " on the sockets of its GPUs (--gres-flags=enforce-binding)");
      case Shortfall::Of::kGres:
        return DescribeGres(shortfall, nodes, where);
      case Shortfall::Of::kMemory:
        return absl::StrCat("the job needs ", DescribeSize(Mib(needed)), " of memory on a node",
                            shape_.demand.memory_is_default ? " by default" : "", ", but ", where,
                            " has at most ", DescribeSize(Mib(free)));
    }
    return "";
  }

  std::string DescribeGres(const Shortfall& shortfall, const std::vector<NodeIndex>& nodes,
                           const std::string& where) const {
    ResourceCount asked =
        parsed_.gpus_per_task.count > 0 ? parsed_.gpus_per_task : parsed_.gpus_per_job;
    if (shortfall.gres < parsed_.gres_per_node.size())
      asked = parsed_.gres_per_node[shortfall.gres];
    else if (shortfall.gres < shape_.gres.size())
      asked = parsed_.gres_per_task[shortfall.gres - parsed_.gres_per_node.size()];
    std::set<std::string> types;
    for (const NodeIndex node : nodes) {
      for (const Gres& gres : cluster_.nodes[node].gres) {
        if (gres.name == asked.name && !gres.type.empty()) types.insert(gres.type);
      }
    }
    std::string text =
        absl::StrCat("the job needs ", FormatAmount(shortfall.needed), " of ",
                     ResourceName(asked.name.empty() ? kGpu : asked.name, Printable(asked.type)),
                     asked.name == kShard ? " of one GPU, but " : " on a node, but ", where,
                     " has at most ", FormatAmount(shortfall.free));
    if (shortfall.free == 0 && !types.empty())
      absl::StrAppend(&text, "; the types there are ", absl::StrJoin(types, ", "));
    return text;
  }

  std::string WhyTooFew() const {
    const Demand& demand = shape_.demand;
    std::vector<int64_t> task_groups;
    std::vector<int64_t> gpus;
    for (const NodeIndex node : shape_.partition->nodes) {
      if (const auto most = Most(node)) {
        task_groups.push_back(most->task_groups);
        gpus.push_back(most->job_gpus);
      }
    }
    const std::string& name = shape_.partition->name;
    if (task_groups.size() < demand.min_nodes) {
      return absl::StrCat("the job needs ", demand.min_nodes, " nodes, but partition ", name,
                          " has only ", task_groups.size(), " that could run it");
    }
    const size_t nodes = std::min<size_t>(task_groups.size(), demand.max_nodes);
    const auto best = [nodes](std::vector<int64_t> each) {
      std::ranges::sort(each, std::greater());
      int64_t total = 0;
      for (size_t i = 0; i < nodes; ++i) total += each[i];
      return total;
    };
    const std::string holds =
        absl::StrCat(", but the best ", Plural(static_cast<int64_t>(nodes), "node"),
                     " of partition ", name, " can hold only ");
    if (best(task_groups) < demand.task_groups) {
      return absl::StrCat("the job has ", int64_t{demand.task_groups} * demand.tasks_per_task_group,
                          " tasks", holds, best(task_groups) * demand.tasks_per_task_group);
    }
    if (best(gpus) < demand.gpus_per_job)
      return absl::StrCat("the job needs ", demand.gpus_per_job, " GPUs", holds, best(gpus));
    return absl::StrCat(
        "no set of nodes in partition ", name,
        " meets the job's counts, constraint and node list together",
        layout_.SwitchesOf(*shape_.partition).empty() ? "" : " within its topology");
  }

  const Layout& layout_;
  const Cluster& cluster_;
  const Shape& shape_;
  const ResourceRequest& request_;
  const ParsedRequest& parsed_;
  NodeMatcher matcher_;
};

}  // namespace

std::optional<Obstacle> FindImpossibility(const Layout& layout, const Shape& shape,
                                          const ResourceRequest& request,
                                          const ParsedRequest& parsed) {
  if (Place(layout, shape, [&layout](NodeIndex node) { return layout.node(node).capacity; }))
    return std::nullopt;
  const Explainer explainer(layout, shape, request, parsed);
  if (explainer.OnlyTooLarge()) {
    return Obstacle{.kind = Obstacle::Kind::kLimit,
                    .reason = "PartitionConfig",
                    .phrase = "More processors requested than permitted",
                    .cause = explainer.Explain(),
                    .is_oversized = true};
  }
  return Obstacle{Obstacle::Kind::kImpossible, "BadConstraints",
                  "Requested node configuration is not available", explainer.Explain()};
}

}  // namespace weft
