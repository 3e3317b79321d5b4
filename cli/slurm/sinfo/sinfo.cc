#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/json_views.h"
#include "cli/format/node_text.h"
#include "cli/json/cluster.h"
#include "cli/json/document.h"
#include "cli/slurm/scontrol/reservation_text.h"
#include "cli/slurm/sinfo/fields.h"
#include "os/process.h"

namespace weft {
namespace {

struct SinfoRequest {
  std::vector<std::string> partitions;
  std::vector<std::string> nodes;
  std::vector<std::string> states;
  std::vector<std::string> clusters;
  std::string letter_format;
  std::string named_format;
  std::string sort;
  uint32_t interval = 0;
  bool all = false;
  JsonStyle json;
  bool header = true;
  bool long_form = false;
  bool by_node = false;
  bool summary = false;
  bool reasons = false;
  bool exact = false;
  bool dead = false;
  bool responding = false;
  bool reservations = false;
  bool future = false;
};

// Whether the node is in the named state. Empty if `name` is not a state.
std::optional<bool> HasState(const NodeView& view, Text name) {
  using enum ShownState;
  const ShownState state = StateOf(view);
  if (name == "all") return true;
  if (name == "futr" || name == "future") return view.is_future;
  if (view.is_future) return false;
  if (name == "idle") return view.used_cpus == 0 && !view.has_suspended_jobs && state != kDown;
  if (name == "alloc" || name == "allocated") return view.used_cpus > 0;
  if (name == "mix" || name == "mixed")
    return (view.used_cpus > 0 || view.has_suspended_jobs) &&
           view.used_cpus < view.node.EffectiveCpus();
  if (name == "comp" || name == "completing") return view.completing;
  const bool drains = !view.failing;
  if (name == "fail") return view.failing;
  if (name == "drain") return drains && (state == kDrained || state == kDraining);
  if (name == "drained") return drains && state == kDrained;
  if (name == "drng" || name == "draining") return drains && state == kDraining;
  if (name == "down") return state == kDown;
  if (name == "no_respond") return !view.responding;
  if (name == "resv" || name == "reserved") return view.reserved;
  if (name == "plnd" || name == "planned") return view.planned;
  if (name == "maint") return view.in_maintenance;
  const NodeStatus& status = view.status;
  if (name == "cloud") return view.node.is_cloud;
  if (name == "power_down") return status.power_down_requested;
  if (name == "powering_down") return status.power == PowerState::kPoweringDown;
  if (name == "powered_down") return status.power == PowerState::kOff;
  if (name == "powering_up" || name == "power_up") return status.power == PowerState::kPoweringUp;
  if (name == "reboot" || name == "reboot_requested") return status.reboot_requested;
  if (name == "reboot^" || name == "reboot_issued") return status.reboot_issued;
  // Slurm's other states are accepted, and match no node.
  const std::set<Text> others = {"npc", "perfctrs", "unk", "unknown"};
  return others.contains(name) ? std::optional(false) : std::nullopt;
}

absl::Status SetNodeStates(Text value, std::vector<std::string>& states) {
  states = SplitList(absl::AsciiStrToLower(value));
  for (const Text state :
       absl::StrSplit(absl::AsciiStrToLower(value), absl::ByAnyChar(",& "), absl::SkipEmpty())) {
    if (!HasState({}, state))
      return Invalid(Quoted(state),
                     " is not a state such as idle, alloc, mix, comp, drain, drained, draining, "
                     "down, no_respond or powered_down");
  }
  return absl::OkStatus();
}

void AddOptions(Options& options, SinfoRequest& request) {
  options = {
      {"partition", 'p', "NAMES", "Only these partitions ($SINFO_PARTITION)",
       SetList(request.partitions)},
      {"nodes", 'n', "HOSTS", "Only these nodes",
       [&](Text v) { return Assign(ExpandHostList(v), request.nodes); }},
      {"states", 't', "STATES", "Only nodes in any of these states; idle&drain asks for both",
       [&](Text v) { return SetNodeStates(v, request.states); }},
      {"dead", 'd', "", "Only nodes that do not respond", SetFlag(request.dead)},
      {"responding", 'r', "", "Only nodes that respond", SetFlag(request.responding)},
      {"all", 'a', "", "Include hidden partitions", SetFlag(request.all), "ALL"},
      {"hide", 0, "", "Leave out hidden partitions", SetFlag(request.all, false)},
      {"Node", 'N', "", "One row for each node in each partition", SetFlag(request.by_node)},
      {"summarize", 's', "", "One row for each partition", SetFlag(request.summary)},
      {"list-reasons", 'R', "", "Why nodes are out of service", SetFlag(request.reasons)},
      {"reservation", 'T', "", "List advance reservations", SetFlag(request.reservations)},
      {"long", 'l', "", "More columns", SetFlag(request.long_form)},
      {"exact", 'e', "", "Merge only nodes whose figures are the same", SetFlag(request.exact)},
      {"format", 'o', "FORMAT", "Columns as %[.][WIDTH]LETTER; a dot aligns right ($SINFO_FORMAT)",
       [&](Text v) {
         request.named_format.clear();
         return SetText(request.letter_format)(v);
       }},
      {"Format", 'O', "FIELDS", "Columns as NAME[:[.][WIDTH][SUFFIX]],...",
       SetText(request.named_format)},
      {"sort", 'S', "LETTERS", "The sort order, as in #P,-t", SetText(request.sort), "SORT"},
      {"noheader", 'h', "", "Leave out the heading", SetFlag(request.header, false)},
      {"iterate", 'i', "SECONDS", "Repeat at this interval", SetCount(request.interval)},
      ClustersOption(request.clusters),
      Implied("local federation noconvert", 0),
      {"future", 'F', "", "Include the nodes in the state FUTURE", SetFlag(request.future),
       "FUTURE"},
      VerboseOption(),
      HelpFormatOption("helpformat", NamesOf(NodeFields()), true),
      HelpFormatOption("helpFormat", NamesOf(NodeFields()), false),
  };
  AddJsonOptions(options, request.json);
  AddHelp(options, {"[OPTION]...",
                    "Lists partitions and their nodes. Nodes with the same values share a row.",
                    [] { return DescribeFields(NamesOf(NodeFields())); }});
}

// Applies $SINFO_PARTITION and $SINFO_FORMAT, unless an option implies other partitions or columns.
void ApplyDefaults(SinfoRequest& request) {
  if (request.partitions.empty() && !request.all)
    request.partitions = SplitList(GetVariable("SINFO_PARTITION").value_or(""));
  if (request.letter_format.empty() && !request.summary && !request.by_node && !request.reasons)
    request.letter_format = GetVariable("SINFO_FORMAT").value_or("");
}

Text DefaultFormat(const SinfoRequest& request, const Interface& interface) {
  if (request.summary) return "%#P %.5a %.10l %.16F %N";
  if (request.reasons) return request.long_form ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
  if (request.by_node)
    return request.long_form ? "%#9N %.6D %#.P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                             : "%#9N %.6D %#.P %6t";
  if (request.long_form && interface.has_later_fields)
    return "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N";
  return request.long_form ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
                           : "%#P %.5a %.10l %.6D %.6t %N";
}

bool Wanted(const SinfoRequest& request, const std::set<std::string>& names, const NodeView& view) {
  const auto has = [&view](const std::string& joined) {
    const std::vector<Text> each = absl::StrSplit(joined, absl::ByAnyChar("& "), absl::SkipEmpty());
    return std::ranges::all_of(
        each, [&view](Text state) { return HasState(view, state).value_or(false); });
  };
  if (view.is_future && !request.future && request.states.empty()) return false;
  return (names.empty() || names.contains(view.node.name)) &&
         (request.states.empty() || std::ranges::any_of(request.states, has)) &&
         (!request.dead || !view.responding) && (!request.responding || view.responding) &&
         (!request.reasons || !request.states.empty() || !view.responding ||
          view.status.state != NodeState::kInService);
}

Cell CellOf(const NodeGroup& group, size_t index) {
  const NodeField& field = NodeFields()[index];
  return group.nodes.empty() && !field.of_partition ? "n/a" : field.get(group);
}

class Grouper {
 public:
  Grouper(const SinfoRequest& request, const TableFormat& format)
      : request_(request), format_(format) {}

  void Add(const NodeGroup& part) {
    std::vector<std::string> key;
    if (request_.by_node) key = {part.partition().name, part.nodes.front()->node.name};
    for (const Column& column : format_.columns) {
      const Merging merging = NodeFields()[column.field].merging;
      if (merging == Merging::kSame || (merging == Merging::kSimilar && request_.exact))
        key.push_back(CellOf(part, column.field).text);
    }
    const auto [place, is_new] = rows_.try_emplace(std::move(key), groups_.size());
    if (is_new) return groups_.push_back(part);
    std::vector<const NodeView*>& nodes = groups_[place->second].nodes;
    nodes.insert(nodes.end(), part.nodes.begin(), part.nodes.end());
  }

  // A node that is in several of a row's partitions counts once.
  std::vector<NodeGroup> Finish() {
    for (NodeGroup& group : groups_) {
      std::ranges::sort(group.nodes);
      group.nodes.erase(std::ranges::unique(group.nodes).begin(), group.nodes.end());
    }
    return std::move(groups_);
  }

 private:
  const SinfoRequest& request_;
  const TableFormat& format_;
  std::map<std::vector<std::string>, size_t> rows_;
  std::vector<NodeGroup> groups_;
};

std::vector<NodeGroup> GroupNodes(const SinfoRequest& request, const TableFormat& format,
                                  const ClusterView& cluster) {
  const std::set<std::string> names(request.nodes.begin(), request.nodes.end());
  const bool shows_partition = std::ranges::any_of(format.columns, [](const Column& column) {
    const NodeField& field = NodeFields()[column.field];
    return field.of_partition && field.merging == Merging::kSame;
  });
  Grouper grouper(request, format);
  for (size_t index = 0; index < cluster.partitions.size(); ++index) {
    const auto& [partition, visible] = cluster.partitions[index];
    const bool named =
        std::ranges::find(request.partitions, partition.name) != request.partitions.end();
    if (request.partitions.empty() ? !visible && !request.all : !named) continue;
    std::vector<const NodeView*> nodes = NodesOf(cluster, partition);
    std::erase_if(nodes, [&](const NodeView* view) { return !Wanted(request, names, *view); });
    for (const NodeView* view : nodes) grouper.Add({&cluster, index, {view}});
    if (nodes.empty() && shows_partition && !request.by_node && !request.reasons)
      grouper.Add({&cluster, index, {}});
  }
  return grouper.Finish();
}

void ShowGroupsAsJson(const SinfoRequest& request, const ClusterView& cluster) {
  if (request.reservations) {
    std::vector<JsonReservation> reservations;
    for (const Reservation& each : cluster.reservations) {
      if (!each.is_lease) reservations.push_back({&cluster, &each});
    }
    return request.json.Print(cluster.header.name, "reservations", reservations);
  }
  // A record has one value for each of these.
  const TableFormat format = ParseNamedFormat(
                                 "PartitionName,StateComplete,Features,features_act,Gres,GresUsed,"
                                 "Reason,Comment,Extra,Reservation",
                                 NamesOf(NodeFields()))
                                 .value();
  std::vector<JsonNodeGroup> groups;
  for (NodeGroup& group : GroupNodes(request, format, cluster)) {
    if (!group.nodes.empty())
      groups.push_back({{&cluster, &group.partition()}, std::move(group.nodes)});
  }
  request.json.Print(cluster.header.name, "sinfo", groups);
}

void ShowJson(const SinfoRequest& request, const TableFormat& format, const ClusterView& cluster) {
  if (!request.json.IsFlat(cluster.header.interface())) return ShowGroupsAsJson(request, cluster);
  Words records;
  if (request.reservations) {
    for (const Reservation& reservation : cluster.reservations) {
      if (!reservation.is_lease) records.push_back(ReservationJson(reservation));
    }
    return PrintJsonList("reservations", records);
  }
  std::set<const NodeView*> nodes;
  for (const NodeGroup& group : GroupNodes(request, format, cluster))
    nodes.insert(group.nodes.begin(), group.nodes.end());
  for (const NodeView* view : nodes)
    records.push_back(NodeJson(cluster, static_cast<NodeIndex>(view - cluster.nodes.data())));
  PrintJsonList("nodes", records);
}

absl::Status Show(Client& client, const SinfoRequest& request) {
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  const Interface& interface = cluster.header.interface();
  std::vector<FieldName> fields = NamesOf(NodeFields());
  // Without its letter, the field is not among those of %all either.
  for (const char letter : {'i', 'S'}) {
    if (!interface.has_later_fields && (letter == 'i' || request.letter_format == "%all"))
      std::ranges::find(fields, letter, &FieldName::letter)->letter = 0;
  }
  const Text letters =
      request.letter_format.empty() ? DefaultFormat(request, interface) : request.letter_format;
  WEFT_ASSIGN_OR_RETURN(const TableFormat format,
                        request.named_format.empty()
                            ? ParseLetterFormat(letters, fields)
                            : ParseNamedFormat(request.named_format, fields));
  if (request.json.is_wanted || request.reservations) {
    request.json.is_wanted ? ShowJson(request, format, cluster)
                           : PrintReservations(cluster, request.header);
    return absl::OkStatus();
  }
  const std::vector<NodeGroup> groups = GroupNodes(request, format, cluster);
  const auto cell = [&groups](size_t row, size_t field) { return CellOf(groups[row], field); };
  Text sort = request.by_node ? "N,#P" : "#P,-t";
  if (request.reasons) sort = "E";
  WEFT_ASSIGN_OR_RETURN(const auto order, SortRows(request.sort.empty() ? sort : request.sort,
                                                   fields, groups.size(), cell));
  if (request.header && (request.long_form || request.interval > 0))
    PrintLine(ShowDate(cluster.header.now));
  if (request.header && !request.clusters.empty()) PrintLine("CLUSTER: ", cluster.header.name);
  PrintTable(format, fields, request.header, order, cell);
  return absl::OkStatus();
}

}  // namespace

int Sinfo(const Words& words) {
  SinfoRequest request;
  Options options;
  AddOptions(options, request);
  if (const absl::Status status = ApplyOnlyOptions(options, words, "SINFO_"); !status.ok())
    return FailUsage(status);
  ApplyDefaults(request);
  Client client;
  return Iterate(request.interval, [&] { return ExitStatus(Show(client, request)); });
}

}  // namespace weft
