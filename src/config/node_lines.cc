#include "config/node_lines.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_replace.h"
#include "base/hostlist.h"
#include "config/keys/key_table.h"
#include "model/constraint.h"

namespace weft {
namespace {

constexpr uint32_t kMaxCpus = 65'535;
constexpr int64_t kMaxGpus = 1024;

// A NodeName line as it is being read. A count of zero means "not given".
struct NodeDraft {
  Node node;
  uint32_t cpus = 0;
  uint32_t procs = 0;
  uint32_t boards = 0;
  uint32_t sockets = 0;
  uint32_t sockets_per_board = 0;
  uint32_t system_cores = 0;    // CoreSpecCount
  IndexSet listed_system_cpus;  // CpuSpecList
  // Each list has one entry for each node of the line, or a single entry for all.
  std::vector<std::string> addresses;
  std::vector<std::string> host_names;
  std::vector<uint32_t> ports;
  bool saves_power = false;  // The cluster has power saving.
  bool hides_future_nodes = false;
};

// Drops "(S:0-1)", which slurmd -C prints after a count.
std::string WithoutParentheses(Text text) {
  std::string kept;
  int depth = 0;
  for (const char c : text) {
    if (c == '(') ++depth;
    if (depth == 0) kept += c;
    if (c == ')' && depth > 0) --depth;
  }
  return kept;
}

void ReadGres(const ConfigField& field, NodeDraft& draft) {
  std::string text = WithoutParentheses(field.value());
  if (absl::StrReplaceAll({{":no_consume", ""}}, &text) > 0) {
    field.Say(Severity::kWarning, "no_consume is not honoured; jobs use the resource up");
  }
  std::vector<ResourceCount> counts;
  field.Store(ParseGres(text), counts);
  draft.node.gres.clear();
  for (const auto& [name, type, count] : counts) {
    if (name == kGpu && count > kMaxGpus) {
      field.Say(Severity::kError, count, " GPUs are over the limit of ", kMaxGpus, " per node");
      continue;
    }
    if (name == "mps") {
      field.Say(Severity::kWarning, name,
                " is only counted; a job that asks for it gets no GPU. Use shard to share one");
    }
    draft.node.gres.push_back({.name = name, .type = type, .count = count, .devices = {}});
  }
}

void ReadState(const ConfigField& field, NodeDraft& draft) {
  field.ReadChoice<NodeState>({{"UNKNOWN IDLE", NodeState::kInService},
                               {"DRAIN DRAINED FAIL FAILING", NodeState::kDrain},
                               {"DOWN FUTURE CLOUD EXTERNAL", NodeState::kDown}},
                              draft.node.state);
  draft.node.is_cloud = field.Is("CLOUD");
  draft.node.is_future = field.Is("FUTURE");
  if (!field.Is("FUTURE CLOUD EXTERNAL")) return;
  // Such a node has no agent yet, which is enough to keep jobs away until it has one or is woken.
  if (draft.node.is_dynamic || (draft.node.is_cloud && draft.saves_power)) {
    draft.node.state = NodeState::kInService;
  } else if (!draft.node.is_future || !draft.hides_future_nodes) {
    field.Say(Severity::kWarning, "a ", field.value(),
              " node is listed, and is down until it is resumed");
  }
}

void ReadPorts(const ConfigField& field, NodeDraft& draft) {
  IndexSet ports;
  field.Store(IndexSet::Parse(absl::StrReplaceAll(field.value(), {{"[", ""}, {"]", ""}})), ports);
  if (!ports.empty() && ports.back() > UINT16_MAX)
    return field.Say(Severity::kError, ports.back(), " is above the last port, ", UINT16_MAX);
  draft.ports.clear();
  ports.ForEach([&draft](uint32_t port) { draft.ports.push_back(port); });
}

using F = const ConfigField&;
using N = NodeDraft&;
constexpr auto kStateKeys = std::to_array<HonouredKey<NodeDraft>>({
    {"State", ReadState},
    {"Reason", [](F f, N d) { d.node.reason = std::string(f.value()); }},
});

constexpr auto kNodeKeys = std::to_array<HonouredKey<NodeDraft>>({
    {"CPUs", [](F f, N d) { f.ReadCount(d.cpus, 1, kMaxCpus); }},
    {"Procs", [](F f, N d) { f.ReadCount(d.procs, 1, kMaxCpus); }},
    {"Boards", [](F f, N d) { f.ReadCount(d.boards, 1, kMaxCpus); }},
    {"Sockets", [](F f, N d) { f.ReadCount(d.sockets, 1, kMaxCpus); }},
    {"SocketsPerBoard", [](F f, N d) { f.ReadCount(d.sockets_per_board, 1, kMaxCpus); }},
    {"CoresPerSocket", [](F f, N d) { f.ReadCount(d.node.cores_per_socket, 1, kMaxCpus); }},
    {"ThreadsPerCore", [](F f, N d) { f.ReadCount(d.node.threads_per_core, 1, kMaxCpus); }},
    {"RealMemory", [](F f, N d) { f.Store(ParseSize(f.value()), d.node.memory); }},
    {"MemSpecLimit", [](F f, N d) { f.Store(ParseSize(f.value()), d.node.reserved_memory); }},
    {"CoreSpecCount", [](F f, N d) { f.ReadCount(d.system_cores, 0, kMaxCpus); }},
    {"CpuSpecList", [](F f, N d) { f.Store(IndexSet::Parse(f.value()), d.listed_system_cpus); }},
    {"TmpDisk", [](F f, N d) { f.Store(ParseSize(f.value()), d.node.tmp_disk); }},
    {"Weight", [](F f, N d) { f.Store(ParseInteger(f.value(), 0, UINT32_MAX), d.node.weight); }},
    {"Features Feature", [](F f, N d) { d.node.features = SplitList(f.value()); }},
    {"Gres", ReadGres},
    {"CpuBind", [](F f, N d) { ReadCpuBinding(f, d.node.cpu_binding); }},
    {"NodeAddr", [](F f, N d) { f.Store(ExpandHostList(f.value()), d.addresses); }},
    {"NodeHostname", [](F f, N d) { f.Store(ExpandHostList(f.value()), d.host_names); }},
    {"Port", ReadPorts},
    kStateKeys[0],
    kStateKeys[1],
});

constexpr auto kPassiveNodeKeys = std::to_array<PassiveKeys>({
    {"BcastAddr", Severity::kNote, "no meaning in Weft, whose sbcast uses the node's own address"},
    {"SuspendTime", Severity::kWarning,
     "a node has the SuspendTime of its partition, or else the cluster's"},
    {"RestrictedCoresPerGPU", Severity::kWarning, "no cores are set aside for jobs with GPUs", "0"},
    {"Parameters Topology", Severity::kWarning, "it is not honoured for a node"},
});

// Works out the counts of CPUs and sockets, either of which may be omitted.
void SettleTopology(NodeDraft& draft, const Location& where, Diagnostics& diagnostics) {
  Node& node = draft.node;
  if (draft.cpus > 0 && draft.procs > 0 && draft.cpus != draft.procs) {
    diagnostics.Warn(where, "Procs=", draft.procs, " disagrees with CPUs=", draft.cpus,
                     ", which is used");
  }
  const uint64_t cpus = draft.cpus > 0 ? draft.cpus : draft.procs;
  const uint64_t per_socket = uint64_t{node.cores_per_socket} * node.threads_per_core;
  const uint64_t boards = std::max(draft.boards, 1U);
  uint64_t sockets = draft.sockets_per_board > 0 ? boards * draft.sockets_per_board : draft.sockets;
  if (sockets == 0) sockets = std::max(cpus / per_socket, boards);

  if (sockets > kMaxCpus || sockets * per_socket > kMaxCpus) {
    diagnostics.Error(where, "sockets, cores and threads make more than the limit of ", kMaxCpus,
                      " CPUs");
    node.cores_per_socket = node.threads_per_core = 1;
    return;
  }
  node.sockets = static_cast<uint32_t>(sockets);
  node.cpus = static_cast<uint32_t>(sockets * per_socket);
  if (cpus == sockets * node.cores_per_socket) {
    node.cpus = static_cast<uint32_t>(cpus);
  } else if (cpus != 0 && cpus != node.cpus) {
    diagnostics.Warn(where, "CPUs=", cpus, " is neither the ", sockets * node.cores_per_socket,
                     " cores nor the ", node.cpus, " threads described; jobs get the ", node.cpus);
  }
}

// Works out which CPUs are kept from jobs. Call it after SettleTopology.
void SettleSystemCpus(NodeDraft& draft, const Location& where, Diagnostics& diagnostics) {
  Node& node = draft.node;
  const IndexSet& listed = draft.listed_system_cpus;
  if (listed.empty() && draft.system_cores == 0) return;
  if (!listed.empty() && draft.system_cores > 0)
    return diagnostics.Error(where, "CoreSpecCount and CpuSpecList are mutually exclusive");
  if (!listed.empty() && listed.back() >= node.cpus)
    return diagnostics.Error(where, "CpuSpecList: there is no CPU ", listed.back(),
                             ", since the last is ", node.cpus - 1);
  const uint32_t all_cores = node.sockets * node.cores_per_socket;
  std::vector<uint32_t> cores;
  listed.ForEach([&](uint32_t cpu) { cores.push_back(cpu / node.CpusPerCore()); });
  // As in Slurm, the sockets take turns from the last down, and each gives its last free core.
  for (uint32_t i = 0; i < std::min(draft.system_cores, all_cores); ++i)
    cores.push_back(all_cores - 1 - (i % node.sockets * node.cores_per_socket) -
                    (i / node.sockets));
  const IndexSet kept = IndexSet::From(std::move(cores));
  if (kept.size() == all_cores)
    return diagnostics.Error(where, listed.empty() ? "CoreSpecCount" : "CpuSpecList",
                             " leaves none of the node's ", Plural(all_cores, "core"), " for jobs");
  for (uint32_t cpu = 0; cpu < node.cpus; ++cpu) {
    if (kept.Contains(cpu / node.CpusPerCore())) node.system_cpus.Append(cpu);
  }
}

void CheckNode(const Node& node, const Settings& settings, const Location& where,
               Diagnostics& diagnostics) {
  if (node.reserved_memory >= node.memory) {
    diagnostics.Error(where, "RealMemory=", node.memory.value(), " leaves nothing for jobs",
                      " beyond MemSpecLimit=", node.reserved_memory.value());
  }
  const ScratchRules& scratch = settings.node_rules.scratch;
  if (const auto space = std::ranges::find(node.gres, scratch.gres, &Gres::name);
      !scratch.gres.empty() &&
      (space == node.gres.end() || space->count < scratch.default_size.bytes())) {
    diagnostics.Error(where, "Gres: the node has less ", scratch.gres,
                      " than ScratchDefault=", FormatSize(scratch.default_size),
                      ", which every job takes");
  }
  for (const Gres& gres : node.gres) {
    if (std::ranges::find(settings.gres_types, gres.name) == settings.gres_types.end()) {
      diagnostics.Warn(where, "Gres: ", Quoted(gres.name),
                       " is offered although GresTypes lacks it",
                       DidYouMean(gres.name, settings.gres_types));
    }
  }
}

void AddNodes(const Statement& line, const NodeDraft& draft, Cluster& cluster, NodeOrigins& origins,
              Diagnostics& diagnostics) {
  const ConfigField field(line.settings.front(), line.where, diagnostics);
  std::vector<std::string> names;
  field.Store(ExpandHostList(field.value()), names);
  if (field.value().empty()) field.Say(Severity::kError, "it names no node");
  if (cluster.nodes.size() + names.size() > kMaxHosts) {
    field.Say(Severity::kError, "the cluster would have ", cluster.nodes.size() + names.size(),
              " nodes, and the limit is ", kMaxHosts);
    return;
  }
  const std::vector<std::string>& addresses =
      draft.addresses.empty() ? draft.host_names : draft.addresses;
  for (const size_t listed : {addresses.size(), draft.ports.size()}) {
    if (listed > 1 && listed < names.size())
      return field.Say(Severity::kError, "it names ", names.size(), " nodes, but only ", listed,
                       " addresses or ports");
  }
  Node node = draft.node;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string& name = names[i];
    if (!addresses.empty()) node.address = addresses[std::min(i, addresses.size() - 1)];
    if (!draft.host_names.empty())
      node.host_name = draft.host_names[std::min(i, draft.host_names.size() - 1)];
    if (!draft.ports.empty()) node.port = draft.ports[std::min(i, draft.ports.size() - 1)];
    if (const absl::Status status = Assign(ParseName(name), node.name); !status.ok()) {
      field.Say(Severity::kError, status.message());
      return;
    }
    if (const auto [first, is_new] = origins.try_emplace(name, line.where); is_new) {
      cluster.nodes.push_back(node);
    } else {
      field.Say(Severity::kError, name, " is already defined at ", first->second.file, ":",
                first->second.line);
    }
  }
}

struct NodeSetDraft {
  const Cluster& cluster;
  std::vector<NodeIndex> nodes;
};

constexpr auto kNodeSetKeys = std::to_array<HonouredKey<NodeSetDraft>>({
    {"Nodes",
     [](F f, NodeSetDraft& set) {
       std::vector<NodeIndex> named;
       f.Store(set.cluster.ResolveNodes(f.value()), named);
       set.nodes.insert(set.nodes.end(), named.begin(), named.end());
     }},
    {"Feature Features",
     [](F f, NodeSetDraft& set) {
       Constraint constraint;
       f.Store(ParseConstraint(f.value()), constraint);
       for (NodeIndex i = 0; i < set.cluster.nodes.size(); ++i) {
         if (constraint.every_node.Passes(set.cluster.nodes[i].AvailableFeatures()))
           set.nodes.push_back(i);
       }
     }},
});

template <typename Target>
void ApplyRest(const KeyTable<Target>& table, const Statement& line, Target& target,
               Diagnostics& diagnostics) {
  for (const Setting& setting : std::span(line.settings).subspan(1)) {
    table.Apply(ConfigField(setting, line.where, diagnostics), target);
  }
}

constexpr KeyTable<NodeDraft> kNodeTable{"for a node", kNodeKeys, kPassiveNodeKeys};

Statement LineOf(const EditedNode& edited) {
  Statement line{{std::string(kEditsOrigin)}, {{"NodeName", edited.name}}};
  std::ranges::copy_if(edited.settings, std::back_inserter(line.settings), [](const Setting& each) {
    return !absl::EqualsIgnoreCase(each.key, kActiveFeaturesKey);
  });
  return line;
}

void CreateNodes(const NodeEdits& edits, Cluster& cluster, NodeOrigins& origins,
                 Diagnostics& diagnostics) {
  for (const EditedNode& edited : edits.nodes) {
    if (!edited.created || origins.contains(edited.name)) continue;
    const Statement line = LineOf(edited);
    NodeDraft draft{.node = {.is_dynamic = true}};
    ApplyRest(kNodeTable, line, draft, diagnostics);
    SettleTopology(draft, line.where, diagnostics);
    SettleSystemCpus(draft, line.where, diagnostics);
    CheckNode(draft.node, cluster.settings, line.where, diagnostics);
    AddNodes(line, draft, cluster, origins, diagnostics);
  }
}

void ChangeNodes(const NodeEdits& edits, Cluster& cluster, NodeOrigins& origins,
                 Diagnostics& diagnostics) {
  for (const EditedNode& edited : edits.nodes) {
    const std::optional<NodeIndex> index =
        edited.created ? std::nullopt : cluster.FindNode(edited.name);
    if (!index) continue;
    NodeDraft draft{.node = cluster.nodes[*index]};
    ApplyRest(kNodeTable, LineOf(edited), draft, diagnostics);
    if (!draft.host_names.empty())
      draft.node.address = draft.node.host_name = draft.host_names.front();
    if (!draft.addresses.empty()) draft.node.address = draft.addresses.front();
    if (std::ranges::count(edited.settings, "Gres", &Setting::key) > 0) {
      origins[edited.name] = LineOf(edited).where;
      CheckNode(draft.node, cluster.settings, origins[edited.name], diagnostics);
    }
    cluster.nodes[*index] = std::move(draft.node);
  }
}

void ActivateFeatures(const EditedNode& edited, Node& node, Diagnostics& diagnostics) {
  for (const auto& [key, value] : edited.settings) {
    if (!absl::EqualsIgnoreCase(key, kActiveFeaturesKey)) continue;
    node.available_features = std::exchange(node.features, SplitList(value));
    for (const std::string& feature : node.features) {
      if (std::ranges::count(node.available_features, feature) == 0)
        diagnostics.Error(LineOf(edited).where,
                          "Active features not subset of available features: ", node.name,
                          " lacks ", Quoted(feature));
    }
  }
}

}  // namespace

NodeOrigins ReadNodes(const std::vector<Statement>& lines, const NodeEdits& edits, Cluster& cluster,
                      Diagnostics& diagnostics) {
  NodeOrigins origins;
  NodeDraft defaults{.saves_power = cluster.settings.power.IsOn(),
                     .hides_future_nodes = cluster.settings.interface().has_all_node_states};
  for (const Statement& line : lines) {
    NodeDraft draft = defaults;
    ApplyRest(kNodeTable, line, draft, diagnostics);
    if (absl::EqualsIgnoreCase(line.settings.front().value, "DEFAULT")) {
      defaults = draft;
      continue;
    }
    SettleTopology(draft, line.where, diagnostics);
    SettleSystemCpus(draft, line.where, diagnostics);
    CheckNode(draft.node, cluster.settings, line.where, diagnostics);
    AddNodes(line, draft, cluster, origins, diagnostics);
  }
  CreateNodes(edits, cluster, origins, diagnostics);
  std::ranges::sort(cluster.nodes, HostLess, &Node::name);
  ChangeNodes(edits, cluster, origins, diagnostics);
  for (const EditedNode& edited : edits.nodes) {
    if (const auto index = cluster.FindNode(edited.name))
      ActivateFeatures(edited, cluster.nodes[*index], diagnostics);
  }
  return origins;
}

void ReadNodeSet(const Statement& line, Cluster& cluster, Diagnostics& diagnostics) {
  NodeSetDraft set{.cluster = cluster, .nodes = {}};
  ApplyRest<NodeSetDraft>({"for a NodeSet", kNodeSetKeys, {}}, line, set, diagnostics);
  const ConfigField field(line.settings.front(), line.where, diagnostics);
  std::string name;
  field.Store(ParseName(field.value()), name);
  if (cluster.FindNode(name) || !cluster.node_sets.try_emplace(name, set.nodes).second) {
    field.Say(Severity::kError, Quoted(name), " already names a node or a set");
  }
}

void ReadDownNodes(const Statement& line, Cluster& cluster, Diagnostics& diagnostics) {
  NodeDraft draft;
  draft.node.state = NodeState::kDown;
  ApplyRest<NodeDraft>({"for DownNodes", kStateKeys, {}}, line, draft, diagnostics);
  const ConfigField field(line.settings.front(), line.where, diagnostics);
  std::vector<NodeIndex> nodes;
  field.Store(cluster.ResolveNodes(field.value()), nodes);
  for (const NodeIndex index : nodes) {
    cluster.nodes[index].state = draft.node.state;
    cluster.nodes[index].reason = draft.node.reason;
  }
}

KeyList NodeKeyList() { return kNodeTable.List(); }

}  // namespace weft
