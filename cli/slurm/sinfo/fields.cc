#include "cli/slurm/sinfo/fields.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "cli/format/node_text.h"

namespace weft {
namespace {

using G = const NodeGroup&;
using enum Merging;

const NodeView& First(G g) { return *g.nodes.front(); }

Cell Least(G g, int64_t (*value)(const NodeView&)) {
  const auto [least, most] =
      std::ranges::minmax(g.nodes, {}, [value](const NodeView* view) { return value(*view); });
  return {absl::StrCat(value(*least), value(*least) == value(*most) ? "" : "+"), value(*least)};
}

template <uint32_t Node::* kField>
Cell LeastOf(G g) {
  return Least(g, [](const NodeView& view) -> int64_t { return view.node.*kField; });
}

Cell Geometry(G g) {
  return absl::StrCat(LeastOf<&Node::sockets>(g).text, ":",
                      LeastOf<&Node::cores_per_socket>(g).text, ":",
                      LeastOf<&Node::threads_per_core>(g).text);
}

// "LEAST-MOST", or one value if the nodes agree. As in Slurm, N/A comes after every number.
Cell Range(G g, std::optional<int64_t> (*value)(const NodeVitals&),
           std::string (*show)(std::optional<int64_t>)) {
  const auto rank = [value](const NodeView* view) {
    return value(view->vitals).value_or(INT64_MAX);
  };
  const auto [least, most] = std::ranges::minmax(g.nodes, {}, rank);
  std::string text = show(value(least->vitals));
  if (rank(least) != rank(most)) absl::StrAppend(&text, "-", show(value(most->vitals)));
  return {text, rank(least)};
}

Cell Load(G g) {
  return Range(
      g, [](const NodeVitals& vitals) -> std::optional<int64_t> { return vitals.load; }, ShowLoad);
}

Cell FreeMemory(G g) {
  return Range(
      g,
      [](const NodeVitals& vitals) {
        return vitals.free_memory ? std::optional<int64_t>(vitals.free_memory->value())
                                  : std::nullopt;
      },
      [](std::optional<int64_t> size) -> std::string {
        return size ? absl::StrCat(*size) : "N/A";
      });
}

Cell Limit(Duration limit, Text unset) {
  if (limit == Duration()) return unset;
  return {limit >= kUnlimited ? "infinite" : FormatCompact(limit), limit.count()};
}

Cell Availability(G g) {
  const PartitionState state = g.partition().state;
  return state == PartitionState::kInactive ? "inact"
                                            : absl::AsciiStrToLower(PartitionStateName(state));
}

Cell JobSize(G g) {
  const uint32_t least = std::max(g.partition().min_nodes, 1U);
  const uint32_t most = g.partition().max_nodes;
  return least == most ? absl::StrCat(least)
                       : absl::StrCat(least, "-", most == 0 ? "infinite" : absl::StrCat(most));
}

Cell Name(G g, Text mark) {
  return {absl::StrCat(g.partition().name, mark), static_cast<int64_t>(g.partition_index)};
}

Cell ActiveFeatures(G g) { return OrNull(absl::StrJoin(First(g).node.features, ",")); }
Cell Features(G g) { return OrNull(absl::StrJoin(First(g).node.AvailableFeatures(), ",")); }
Cell Hosts(G g) { return HostListOf(g.nodes); }

Cell ReasonAuthor(G g, bool with_uid) {
  const NodeStatus& status = First(g).status;
  if (status.set_by.empty()) return "Unknown";
  return with_uid ? absl::StrCat(status.set_by, "(", status.set_by_uid.value(), ")")
                  : status.set_by;
}

constexpr auto kSinfoFields = std::to_array<NodeField>({
    {{'a', "Available", "AVAIL"}, kSame, true, Availability},
    {{'b', "features_act", "ACTIVE_FEATURES"}, kSame, false, ActiveFeatures},
    {{'c', "CPUs", "CPUS"}, kSimilar, false, LeastOf<&Node::cpus>},
    {{'d', "Disk", "TMP_DISK"},
     kSimilar,
     false,
     [](G g) { return Least(g, [](const NodeView& v) { return v.node.tmp_disk.value(); }); }},
    {{'e', "FreeMem", "FREE_MEM"}, kSimilar, false, FreeMemory},
    {{'f', "Features", "AVAIL_FEATURES"}, kSame, false, Features},
    {{'g', "Groups", "GROUPS"},
     kSame,
     true,
     [](G g) -> Cell {
       return g.partition().allow_groups.empty() ? "all"
                                                 : absl::StrJoin(g.partition().allow_groups, ",");
     }},
    {{'h', "OverSubscribe", "OVERSUBSCRIBE"},
     kSame,
     true,
     [](G g) -> Cell { return ShowSharing(g.partition()); }},
    {{'l', "Time", "TIMELIMIT"},
     kSame,
     true,
     [](G g) { return Limit(g.partition().max_time, "0:00"); }},
    {{'m', "Memory", "MEMORY"},
     kSimilar,
     false,
     [](G g) { return Least(g, [](const NodeView& v) { return v.node.memory.value(); }); }},
    {{'n', "NodeHost", "HOSTNAMES"}, kSame, false, [](G g) { return g.nodes.size() == 1 ? Cell(First(g).node.HostName()) : Hosts(g); }},
    {{'o', "NodeAddr", "NODE_ADDR"},
     kSame,
     false,
     [](G g) {
       return g.nodes.size() == 1 && !First(g).address.empty() ? Cell(First(g).address) : Hosts(g);
     }},
    {{0, "Port", "PORT"}, kSame, false, [](G g) -> Cell { return First(g).port; }},
    {{0, "Comment", "COMMENT"},
     kSame,
     false,
     [](G g) -> Cell { return OrNull(First(g).status.comment); }},
    {{0, "Extra", "EXTRA"},
     kSame,
     false,
     [](G g) -> Cell { return OrNull(First(g).status.extra); }},
    {{'I', "PriorityJobFactor", "PRIO_JOB_FACTOR"},
     kSame,
     true,
     [](G g) -> Cell { return g.partition().priority_factor; }},
    {{'p', "PriorityTier", "PRIO_TIER"},
     kSame,
     true,
     [](G g) -> Cell { return g.partition().priority_tier; }},
    {{'r', "Root", "ROOT"},
     kSame,
     true,
     [](G g) -> Cell { return g.partition().root_only ? "yes" : "no"; }},
    {{'s', "Size", "JOB_SIZE"}, kSame, true, JobSize},
    {{'t', "StateCompact", "STATE"},
     kSame,
     false,
     [](G g) { return ShowNodeState(First(g), true); }},
    {{'u', "User", "USER"}, kSame, false, [](G g) { return ReasonAuthor(g, false); }},
    {{'v', "Version", "VERSION"},
     kSame,
     false,
     [](G g) -> Cell { return OrNotApplicable(First(g).vitals.agent_version); }},
    {{'w', "Weight", "WEIGHT"}, kSimilar, false, LeastOf<&Node::weight>},
    {{'z', "SocketCoreThread", "S:C:T"}, kSimilar, false, Geometry},
    {{'A', "NodeAI", "NODES(A/I)"},
     kSum,
     true,
     [](G g) -> Cell {
       return absl::StrCat(CountByState(g.nodes, false)[0], "/", CountByState(g.nodes, false)[1]);
     }},
    {{'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE"},
     kSame,
     true,
     [](G g) -> Cell {
       return g.partition().max_cpus_per_node == 0 ? Cell("UNLIMITED")
                                                   : g.partition().max_cpus_per_node;
     }},
    {{'C', "CPUsState", "CPUS(A/I/O/T)"},
     kSum,
     true,
     [](G g) -> Cell { return absl::StrJoin(CountByState(g.nodes, true), "/"); }},
    {{'D', "Nodes", "NODES"}, kSum, true, [](G g) -> Cell { return g.nodes.size(); }},
    {{'E', "Reason", "REASON"},
     kSame,
     false,
     [](G g) -> Cell { return NodeReason(First(g)).empty() ? "none" : NodeReason(First(g)); }},
    {{'F', "NodeAIOT", "NODES(A/I/O/T)"},
     kSum,
     true,
     [](G g) -> Cell { return absl::StrJoin(CountByState(g.nodes, false), "/"); }},
    {{'G', "Gres", "GRES"}, kSame, false, [](G g) -> Cell { return ShowGres(First(g).node); }},
    {{'H', "TimeStamp", "TIMESTAMP"},
     kSame,
     false,
     [](G g) { return ShowTime(First(g).status.set_at, "Unknown"); }},
    {{'L', "DefaultTime", "DEFAULTTIME"},
     kSame,
     true,
     [](G g) { return Limit(g.partition().default_time, "n/a"); }},
    {{'M', "PreemptMode", "PREEMPT_MODE"},
     kSame,
     true,
     [](G g)
         -> Cell { return PreemptModeName(g.partition().preempt_mode.value_or(PreemptMode::kOff)); }},
    {{'N', "NodeList", "NODELIST"}, kSum, true, Hosts},
    {{'O', "CPUsLoad", "CPU_LOAD"}, kSimilar, false, Load},
    {{'P', "Partition", "PARTITION"},
     kSame,
     true,
     [](G g) { return Name(g, g.partition().is_default ? "*" : ""); }},
    {{'R', "PartitionName", "PARTITION"}, kSame, true, [](G g) { return Name(g, ""); }},
    {{'T', "StateLong", "STATE"}, kSame, false, [](G g) { return ShowNodeState(First(g), false); }},
    {{'U', "UserLong", "USER"}, kSame, false, [](G g) { return ReasonAuthor(g, true); }},
    {{'V', "Cluster", "CLUSTER"}, kSum, true, [](G g) -> Cell { return g.cluster->header.name; }},
    {{'X', "Sockets", "SOCKETS"}, kSimilar, false, LeastOf<&Node::sockets>},
    {{'Y', "Cores", "CORES"}, kSimilar, false, LeastOf<&Node::cores_per_socket>},
    {{'Z', "Threads", "THREADS"}, kSimilar, false, LeastOf<&Node::threads_per_core>},
    {{0, "AllocMem", "ALLOCMEM"},
     kSame,
     false,
     [](G g) -> Cell { return First(g).used_memory.value(); }},
    {{0, "GresUsed", "GRES_USED"},
     kSame,
     false,
     [](G g) -> Cell { return OrNull(ShowHeldGres(First(g).used_gres, &First(g).node)); }},
    {{'S', "AllocNodes", "ALLOCNODES"}, kSame, true,
     [](G g) -> Cell { return g.partition().submit_hosts.empty() ? "all" : FoldHostList(g.partition().submit_hosts); }},
    {{'i', "Reservation", "RESERVATION"}, kSame, false, [](G g) -> Cell { return First(g).reservation; }},
    {{0, "StateComplete", "STATECOMPLETE"},
     kSame,
     false,
     [](G g) -> Cell { return absl::AsciiStrToLower(ShowNodeFlags(First(g))); }},
});

}  // namespace

std::span<const NodeField> NodeFields() { return kSinfoFields; }

}  // namespace weft
