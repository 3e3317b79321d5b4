#include "query/reserved_nodes.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/match.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "model/constraint.h"

namespace weft {
namespace {

constexpr Text kBusy = "Requested nodes are busy: ";

// Finds the cores that no job and no other reservation holds in any of a reservation's windows.
class FreeCores {
 public:
  FreeCores(const Snapshot& live, const Reservation& reservation, Time now)
      : live_(live),
        windows_(Bounded(reservation.Windows(live.cluster().settings.zone))),
        now_(now),
        resources_(live.layout) {
    std::vector<ReservationWindows> windows = WindowsOf(*live.layout, *live.reservations);
    for (size_t i = 0; i < windows.size(); ++i) {
      const Reservation& other = (*live.reservations)[i];
      const bool may_overlap =
          reservation.maintenance || reservation.overlaps || other.maintenance || other.overlaps;
      if (other.is_lease && !may_overlap)
        std::ranges::copy(NodesOf(live.cluster(), other), std::inserter(leased_, leased_.end()));
      windows[i].windows = may_overlap || other.name == reservation.name
                               ? std::vector<Window>()
                               : Bounded(windows[i].windows);
    }
    resources_ = ResourcePlan(live.layout, std::move(windows));
    for (const Job* job : live.StartedJobs()) {
      if (!reservation.ignores_jobs && job->request->reservation != reservation.name)
        resources_.Take(ClaimOf(live, *job), kNoTime, ExpectedEnd(*job, now));
    }
  }

  // The number of free cores in each of the node's CPU pools.
  std::vector<uint32_t> On(NodeIndex index) const {
    const NodeLayout& node = live_.layout->node(index);
    std::vector<uint32_t> cores(node.pools, leased_.contains(index) ? 0 : UINT32_MAX);
    for (const Window& window : windows_) {
      const Amounts free = resources_.Least(index, 0, std::max(window.start, now_), window.end);
      for (size_t pool = 0; pool < node.pools; ++pool)
        cores[pool] =
            node.HasSharers(free)
                ? 0
                : std::clamp<int64_t>(free[pool] * node.cpus_per_unit / node.cpus_per_core, 0,
                                      cores[pool]);
    }
    return cores;
  }

  bool HasRoomFor(NodeIndex index, const ReservedNode& part) const {
    const Node& node = live_.cluster().nodes[index];
    const std::vector<uint32_t> cores = On(index);
    if (part.socket_cpus.empty())
      return std::accumulate(cores.begin(), cores.end(), 0U) * node.CpusPerCore() >=
             node.EffectiveCpus();
    return std::ranges::equal(part.socket_cpus, cores, [&node](uint32_t cpus, uint32_t free) {
      return cpus <= free * node.CpusPerCore();
    });
  }

 private:
  static std::vector<Window> Bounded(std::vector<Window> windows) {
    if (windows.size() > 1) windows.pop_back();
    return windows;
  }

  const Snapshot& live_;
  std::vector<Window> windows_;
  Time now_;
  ResourcePlan resources_;
  std::set<NodeIndex> leased_;
};

absl::StatusOr<std::vector<NodeIndex>> Candidates(const Cluster& cluster,
                                                  const ReservationDraft& draft) {
  const auto& [reservation, wanted] = draft;
  const Partition* partition =
      reservation.partition.empty() ? nullptr : cluster.FindPartition(reservation.partition);
  WEFT_ASSIGN_OR_RETURN(
      const Constraint constraint,
      WithContext("Invalid feature specification", ParseConstraint(reservation.features)));
  if (!constraint.one_of.empty() || !constraint.quotas.empty())
    return Invalid(
        "Invalid feature specification: a reservation's Features cannot have brackets or counts");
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

// Picks `count` nodes and spreads the wanted cores evenly over them. If `count` is zero, takes
// nodes until the cores are covered.
absl::StatusOr<std::vector<ReservedNode>> Pick(const Snapshot& live, const FreeCores& free,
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
    const uint32_t on_this_node =
        count > 0 ? std::max((left + nodes_left - 1) / nodes_left, 1U) : left;
    const uint32_t got =
        total > 0 ? TakeCores(node, free.On(index), on_this_node, wanted.cpus > 0, part) : 0;
    const bool enough =
        total == 0 ? free.HasRoomFor(index, part) : got >= (count > 0 ? on_this_node : 1);
    // A node that is named is taken even while it is out of service.
    if (!enough || (count != nodes.size() && !live.node(index).Usable())) {
      busy.push_back(index);
      continue;
    }
    left -= std::min(got, left);
    picked.push_back(std::move(part));
  }
  if (count > 0 ? picked.size() == count : left == 0) return picked;
  std::ranges::sort(busy);
  return Refused(
      kBusy, "the reservation needs ",
      count > 0 ? Plural(count, "node") : Plural(total, wanted.cpus > 0 ? "CPU" : "core"), ", but ",
      count > 0 ? picked.size() : total - left, " would be free",
      busy.empty()
          ? ""
          : absl::StrCat("; jobs, reservations, node leases or outages stand in the way on ",
                         live.cluster().HostList(busy), " (see Flags=IGNORE_JOBS,OVERLAP)"));
}

}  // namespace

absl::StatusOr<std::vector<ReservedNode>> PickReservedNodes(const Snapshot& live,
                                                            const ReservationDraft& draft,
                                                            Time now) {
  const auto& [reservation, wanted] = draft;
  const FreeCores free(live, reservation, now);
  if (wanted == Wanted()) {
    for (const ReservedNode& part : reservation.nodes) {
      const auto index = live.cluster().FindNode(part.name);
      if (index && !free.HasRoomFor(*index, part))
        return Refused(kBusy, part.name, " has jobs, a reservation or a node lease at that time");
    }
    return reservation.nodes;
  }
  WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes, Candidates(live.cluster(), draft));
  const bool takes_all = !wanted.nodes.empty() || wanted.whole_partition;
  const uint32_t count =
      wanted.node_count > 0 || !takes_all ? wanted.node_count : static_cast<uint32_t>(nodes.size());
  WEFT_ASSIGN_OR_RETURN(std::vector<ReservedNode> picked, Pick(live, free, nodes, count, wanted));
  std::ranges::sort(picked, HostLess, &ReservedNode::name);
  return picked;
}

}  // namespace weft
