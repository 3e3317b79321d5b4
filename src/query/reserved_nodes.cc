#include "query/reserved_nodes.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "model/constraint.h"
#include "query/reserved_gres.h"
#include "query/unreserved.h"

namespace weft {
namespace {

constexpr Text kBusy = "Requested nodes are busy: ";

// The number of free cores in each of the node's CPU pools.
std::vector<uint32_t> FreeCoresOf(const NodeLayout& node, const Amounts& free) {
  std::vector<uint32_t> cores(node.pools);
  for (size_t pool = 0; pool < node.pools; ++pool)
    cores[pool] = static_cast<uint32_t>(free[pool] * node.cpus_per_unit / node.cpus_per_core);
  return cores;
}

absl::StatusOr<std::vector<NodeIndex>> Candidates(const Cluster& cluster,
                                                  const ReservationDraft& draft) {
  const Reservation& reservation = draft.reservation;
  const Wanted& wanted = draft.wanted;
  const Partition* partition =
      reservation.partition.empty() ? nullptr : cluster.FindPartition(reservation.partition);
  WEFT_ASSIGN_OR_RETURN(
      const Constraint constraint,
      WithContext("Invalid feature specification", ParseConstraint(reservation.features)));
  if (!constraint.IsPlain() && (reservation.ReplacesNodes() || wanted.node_count == 0))
    return Invalid(
        "Invalid feature specification: brackets and counts need NodeCnt, and rule out REPLACE and "
        "REPLACE_DOWN");
  const bool all = wanted.nodes.empty() || absl::EqualsIgnoreCase(wanted.nodes, "ALL");
  WEFT_ASSIGN_OR_RETURN(
      std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", cluster.ResolveNodes(all ? "ALL" : wanted.nodes)));
  const auto unsuited = [&](NodeIndex index) {
    return !constraint.every_node.Passes(cluster.nodes[index].features) ||
           (partition != nullptr && !std::ranges::binary_search(partition->nodes, index));
  };
  if (const auto unfit = std::ranges::find_if(nodes, unsuited); !all && unfit != nodes.end())
    return Invalid("Invalid node name specified: ", cluster.nodes[*unfit].name,
                   " is not in the reservation's partition, or lacks its features");
  std::erase_if(nodes, unsuited);
  if (nodes.empty())
    return Invalid(
        "Requested node configuration is not available: no node in the reservation's partition has "
        "its features");
  std::ranges::stable_sort(nodes, {},
                           [&cluster](NodeIndex index) { return cluster.nodes[index].weight; });
  return nodes;
}

// Takes up to `wanted` cores or CPUs, and returns how many it got.
uint32_t TakeCores(const Node& node, std::vector<uint32_t> free, uint32_t wanted, bool counts_cpus,
                   ReservedNode& part) {
  const uint32_t each = counts_cpus ? node.CpusPerCore() : 1;
  uint32_t got = 0;
  for (uint32_t& cores : free) {
    cores = got >= wanted ? 0 : std::min(cores, (wanted - got + each - 1) / each);
    got += cores * each;
    cores *= node.CpusPerCore();
  }
  part.socket_cpus = std::move(free);
  return got;
}

// Whether the node has all of `gres` free. If so, `part` gets them.
bool TakeAllGres(const Layout& layout, NodeIndex index, const Amounts& free,
                 std::vector<ResourceCount> gres, ReservedNode& part) {
  if (gres.empty()) return true;
  part.gres = ReservedGresOf(layout, index, TakeReservedGres(layout, index, free, gres));
  return gres.empty();
}

// For a total of generic resources without a count of nodes: the first nodes that cover it.
absl::StatusOr<std::vector<NodeIndex>> NodesCovering(const Snapshot& live, const Unreserved& free,
                                                     const std::vector<NodeIndex>& nodes,
                                                     Wanted wanted) {
  const bool whole_nodes = wanted.cores + wanted.cpus == 0;
  int64_t cores_left = wanted.cores + wanted.cpus;
  std::vector<NodeIndex> chosen;
  for (const NodeIndex index : nodes) {
    if (wanted.gres.empty() && cores_left <= 0) break;
    const NodeLayout& node = live.layout->node(index);
    const Amounts room = free.On(index);
    const int64_t cpus = node.IdleCpus(room);
    if (!live.node(index).Usable() || cpus < (whole_nodes ? node.units * node.cpus_per_unit : 1))
      continue;
    if (!wanted.gres.empty() &&
        TakeReservedGres(*live.layout, index, room, wanted.gres) == Amounts(room.size()))
      continue;
    cores_left -= wanted.cpus > 0 ? cpus : cpus / node.cpus_per_core;
    chosen.push_back(index);
  }
  if (!wanted.gres.empty()) return RefuseForGres(wanted.gres.front());
  return chosen;
}

absl::Status RefuseAsBusy(const Cluster& cluster, Text needed, size_t got,
                          std::vector<NodeIndex> busy) {
  std::ranges::sort(busy);
  return Refused(
      kBusy, "the reservation needs ", needed, ", but ", got, " would be free",
      busy.empty()
          ? ""
          : absl::StrCat("; jobs, reservations, node leases or outages stand in the way on ",
                         cluster.HostList(busy), " (see Flags=IGNORE_JOBS,OVERLAP)"));
}

// Picks `count` nodes, each with Wanted::gres_per_node, and spreads the wanted cores evenly over
// them. If `count` is zero, takes nodes until the cores are covered.
absl::StatusOr<std::vector<ReservedNode>> Pick(const Snapshot& live, const Unreserved& free,
                                               const std::vector<NodeIndex>& nodes, uint32_t count,
                                               const Wanted& wanted) {
  const uint32_t total = wanted.cores + wanted.cpus;
  if (total > 0 && total < count)
    return Invalid("Invalid request: ", total, " cores or CPUs are too few for ", count,
                   " nodes, which need at least one each");
  std::vector<ReservedNode> picked;
  std::vector<NodeIndex> busy;
  uint32_t left = total;
  for (const NodeIndex index : nodes) {
    if (count > 0 ? picked.size() == count : left == 0) break;
    const Node& node = live.cluster().nodes[index];
    ReservedNode part{node.name};
    const auto nodes_left = static_cast<uint32_t>(count - picked.size());
    const uint32_t on_this_node = wanted.cpus_per_node > 0 ? wanted.cpus_per_node
                                  : count > 0 ? std::max((left + nodes_left - 1) / nodes_left, 1U)
                                              : left;
    const bool whole = total == 0 && wanted.cpus_per_node == 0;
    const Amounts room = free.On(index);
    const uint32_t got = whole ? 0
                               : TakeCores(node, FreeCoresOf(live.layout->node(index), room),
                                           on_this_node, wanted.cores == 0, part);
    const bool enough =
        (whole ? free.HasRoomFor(index, part) : got >= (count > 0 ? on_this_node : 1)) &&
        TakeAllGres(*live.layout, index, room, wanted.gres_per_node, part);
    // A node that is named is taken even while it is out of service.
    if (!enough || (count != nodes.size() && !live.node(index).Usable())) {
      busy.push_back(index);
      continue;
    }
    left -= std::min(got, left);
    picked.push_back(std::move(part));
  }
  if (count > 0 ? picked.size() == count : left == 0) return picked;
  if (count == 0)
    return RefuseAsBusy(live.cluster(), Plural(total, wanted.cpus > 0 ? "CPU" : "core"),
                        total - left, std::move(busy));
  std::string needed = Plural(count, "node");
  for (Text joint = " with "; const ResourceCount& gres : wanted.gres_per_node)
    absl::StrAppend(&needed, std::exchange(joint, " and "), FormatAmount(gres.count), " of ",
                    Printable(ResourceName(gres.name, gres.type)));
  return RefuseAsBusy(live.cluster(), needed, picked.size(), std::move(busy));
}

// Picks `count` nodes that meet the brackets and counts of `constraint`.
absl::StatusOr<std::vector<ReservedNode>> PickByFeatures(const Snapshot& live,
                                                         const Unreserved& free,
                                                         const Constraint& constraint,
                                                         const std::vector<NodeIndex>& nodes,
                                                         uint32_t count, const Wanted& wanted) {
  const Cluster& cluster = live.cluster();
  const auto passing = [&cluster](const FeatureTest& test) {
    return
        [&cluster, &test](NodeIndex index) { return test.Passes(cluster.nodes[index].features); };
  };
  Wanted on_one_node = wanted;
  on_one_node.cores = static_cast<uint32_t>(DivideUp(wanted.cores, std::max(count, 1U)));
  on_one_node.cpus = static_cast<uint32_t>(DivideUp(wanted.cpus, std::max(count, 1U)));
  absl::Status refusal;
  for (const FeatureTest& choice :
       constraint.one_of.empty() ? std::vector<FeatureTest>(1) : constraint.one_of) {
    std::vector<NodeIndex> order;
    std::ranges::copy_if(nodes, std::back_inserter(order), passing(choice));
    // Pick takes the nodes in order, so those for the counts are moved to the front.
    auto rest = order.begin();
    for (const Constraint::Quota& quota : constraint.quotas) {
      int64_t missing = quota.nodes - std::count_if(order.begin(), rest, passing(quota.test));
      for (auto next = rest; next != order.end() && missing > 0; ++next) {
        if (!passing(quota.test)(*next) || !live.node(*next).Usable() ||
            !Pick(live, free, {*next}, 1, on_one_node).ok())
          continue;
        std::rotate(rest++, next, next + 1);
        --missing;
      }
    }
    auto picked = Pick(live, free, order, count, wanted);
    const auto is_met = [&](const Constraint::Quota& quota) {
      return std::ranges::count_if(NodesOf(cluster, {.nodes = *picked}), passing(quota.test)) >=
             quota.nodes;
    };
    if (picked.ok() && std::ranges::all_of(constraint.quotas, is_met)) return picked;
    refusal.Update(picked.ok() ? Refused(kBusy, "no ", Plural(count, "free node"),
                                         " have the counts of features")
                               : picked.status());
  }
  return refusal;
}

// The part of another node that would hold as much as `lost` does, if it has that free.
std::optional<ReservedNode> PartLike(const Snapshot& live, const ReservedNode& lost,
                                     NodeIndex index, const Amounts& free) {
  const Node& node = live.cluster().nodes[index];
  const NodeLayout& layout = live.layout->node(index);
  ReservedNode part{node.name};
  const uint32_t cpus = std::accumulate(lost.socket_cpus.begin(), lost.socket_cpus.end(), 0U);
  if (lost.socket_cpus.empty()
          ? layout.IdleCpus(free) < node.EffectiveCpus()
          : TakeCores(node, FreeCoresOf(layout, free), cpus, true, part) < cpus)
    return std::nullopt;
  const std::vector<ResourceCount> gres = Reservation{.nodes = {lost}}.GresCounts();
  return TakeAllGres(*live.layout, index, free, gres, part) ? std::optional(part) : std::nullopt;
}

bool ShareAPartition(const Cluster& cluster, NodeIndex a, NodeIndex b) {
  return std::ranges::any_of(cluster.partitions, [a, b](const Partition& each) {
    return std::ranges::binary_search(each.nodes, a) && std::ranges::binary_search(each.nodes, b);
  });
}

// The usable nodes that suit the reservation, are not in it, and have some core free for it.
std::vector<std::pair<NodeIndex, Amounts>> SpareNodes(const Snapshot& live,
                                                      const Reservation& reservation, Time now) {
  const Unreserved free(live, reservation, now);
  const std::vector<NodeIndex> own = NodesOf(live.cluster(), reservation);
  std::vector<std::pair<NodeIndex, Amounts>> spares;
  for (const NodeIndex index :
       Candidates(live.cluster(), {reservation}).value_or(std::vector<NodeIndex>())) {
    if (!live.node(index).Usable() || std::ranges::binary_search(own, index)) continue;
    if (Amounts room = free.On(index); live.layout->node(index).IdleCpus(room) > 0)
      spares.emplace_back(index, std::move(room));
  }
  return spares;
}

}  // namespace

absl::StatusOr<std::vector<ReservedNode>> PickReservedNodes(const Snapshot& live,
                                                            const ReservationDraft& draft,
                                                            Time now) {
  const Reservation& reservation = draft.reservation;
  const Wanted& wanted = draft.wanted;
  const Unreserved free(live, reservation, now);
  if (wanted == Wanted()) {
    for (const ReservedNode& part : reservation.nodes) {
      const auto index = live.cluster().FindNode(part.name);
      if (index && !free.HasRoomFor(*index, part))
        return Refused(kBusy, part.name, " has jobs, a reservation or a node lease at that time");
    }
    return reservation.nodes;
  }
  WEFT_ASSIGN_OR_RETURN(std::vector<NodeIndex> nodes, Candidates(live.cluster(), draft));
  bool takes_all = !wanted.nodes.empty() || wanted.whole_partition;
  if (!takes_all && wanted.node_count == 0 && !wanted.gres.empty()) {
    WEFT_ASSIGN_OR_RETURN(nodes, NodesCovering(live, free, nodes, wanted));
    takes_all = true;
  }
  const uint32_t count =
      wanted.node_count > 0 || !takes_all ? wanted.node_count : static_cast<uint32_t>(nodes.size());
  // Where there is a choice of nodes, each must have an equal part of the generic resources.
  Wanted each = wanted;
  if (!wanted.gres.empty() && count != nodes.size())
    each.gres_per_node = GresPerNode(wanted.gres, count);
  WEFT_ASSIGN_OR_RETURN(const Constraint constraint, ParseConstraint(reservation.features));
  WEFT_ASSIGN_OR_RETURN(std::vector<ReservedNode> picked,
                        PickByFeatures(live, free, constraint, nodes, count, each));
  std::ranges::sort(picked, HostLess, &ReservedNode::name);
  WEFT_RETURN_IF_ERROR(SpreadGres(*live.layout, free, wanted.gres, picked));
  return picked;
}

absl::Status CheckLicensesAreFree(const Snapshot& live, const Reservation& reservation, Time now) {
  if (reservation.licenses.empty()) return absl::OkStatus();
  const Amounts wanted = live.layout->LicenseAmounts(reservation.licenses);
  const Amounts free = Unreserved(live, reservation, now).Licenses();
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] > free[i])
      return Refused("Licenses currently unavailable: the reservation needs ", wanted[i], " of ",
                     live.cluster().settings.licenses[i].name, ", but ", free[i],
                     " would be free (see Flags=IGNORE_JOBS,OVERLAP)");
  }
  return absl::OkStatus();
}

Replacements ReplaceUnavailableNodes(const Snapshot& live, const Reservation& reservation,
                                     Time now) {
  const auto is_available = [&](NodeIndex index) {
    const NodeEntry& node = live.node(index);
    return node.record.InService() &&
           (node.jobs.empty() || !reservation.replaces_busy || !reservation.IsActive(now));
  };
  Replacements result{reservation.nodes};
  std::optional<std::vector<std::pair<NodeIndex, Amounts>>> spares;
  for (ReservedNode& part : result.nodes) {
    const std::optional<NodeIndex> own = live.layout->FindNode(part.name);
    if (!own || is_available(*own)) continue;
    if (!spares) spares = SpareNodes(live, reservation, now);
    std::optional<ReservedNode> other;
    const auto spare = std::ranges::find_if(*spares, [&](const auto& each) {
      if (is_available(each.first) && ShareAPartition(live.cluster(), *own, each.first))
        other = PartLike(live, part, each.first, each.second);
      return other.has_value();
    });
    result.complete &= other.has_value();
    if (!other) continue;
    part = *std::move(other);
    spares->erase(spare);
  }
  if (spares) std::ranges::sort(result.nodes, HostLess, &ReservedNode::name);
  return result;
}

}  // namespace weft
