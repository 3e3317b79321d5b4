#include "cli/json/cluster.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/format/node_text.h"
#include "cli/slurm/scontrol/controllers.h"
#include "cli/slurm/scontrol/reservation_text.h"

namespace weft {
namespace {

std::string CommaList(const Words& words) { return absl::StrJoin(words, ","); }
Words StateWordsOf(const NodeView& view) { return absl::StrSplit(ShowNodeFlags(view), '+'); }
std::string GresText(const Node& node) { return node.gres.empty() ? "" : ShowGres(node); }
Time ReasonTime(const NodeView& view) {
  return view.status.reason.empty() ? kNoTime : view.status.set_at;
}
std::string ReasonUser(const NodeView& view) {
  return view.status.reason.empty() ? "" : view.status.set_by;
}

Words PartitionNames(const JsonNode& node) {
  Words names;
  for (const Partition* each : PartitionsOf(*node.cluster, node.index)) names.push_back(each->name);
  return names;
}

// `path` ends in "cpu" or "node".
JsonNumber PartitionMemory(const Partition& partition, Text path) {
  const MemoryRequest& memory = absl::StartsWith(path, "defaults") ? partition.defaults.memory
                                                                   : partition.defaults.max_memory;
  return (memory.basis == MemoryBasis::kPerCpu) == absl::EndsWith(path, "cpu")
             ? JsonNumber::Of(memory.size.value())
             : JsonNumber();
}

JsonNumber SecondsIfSet(const std::optional<Duration>& span) {
  return !span                 ? JsonNumber()
         : *span >= kUnlimited ? JsonNumber::Infinite()
                               : JsonNumber::Of(span->count());
}

// The least of the nodes' values if `path` ends in "minimum", and otherwise the greatest.
int64_t Extreme(const JsonNodeGroup& group, Text path, int64_t (*value)(const NodeView&)) {
  const auto [least, most] =
      std::ranges::minmax(group.nodes, {}, [value](const NodeView* view) { return value(*view); });
  return value(absl::EndsWith(path, "minimum") ? *least : *most);
}

int64_t CountAt(const JsonNodeGroup& group, Text path) {
  constexpr auto kParts = std::to_array<Text>({"allocated", "idle", "other", "total"});
  const auto* part = std::ranges::find(kParts, path.substr(path.find('.') + 1));
  return CountByState(group.nodes, absl::StartsWith(path, "cpus"))
      .at(static_cast<size_t>(part - kParts.begin()));
}

Words NamesIn(const JsonNodeGroup& group, Text path) {
  Words names;
  for (const NodeView* view : group.nodes)
    names.push_back(path == "nodes.addresses" && !view->address.empty() ? view->address
                    : path == "nodes.hostnames"                         ? view->node.HostName()
                                                                        : view->node.name);
  return names;
}

int64_t MemoryInUse(const JsonNodeGroup& group) {
  int64_t total = 0;
  for (const NodeView* view : group.nodes) total += view->used_memory.value();
  return total;
}

Words ReservationFlagWords(const Reservation& reservation) {
  Words flags = SplitList(ReservationFlags(reservation));
  for (std::string& flag : flags) flag = flag.substr(0, flag.find('='));
  return flags;
}

}  // namespace

// clang-format off
const JsonSchema& JsonNode::Schema() {
  using R = const JsonNode&;
  using N = JsonNumber;
  static const JsonSchema kSchema = JsonSchema::Of<JsonNode>("node", {
      {"address", [](R r) { return r.view().address.empty() ? r.node().name : r.view().address; }},
      {"alloc_cpus", [](R r) { return r.view().used_cpus; }},
      {"alloc_idle_cpus", [](R r) { return std::max(r.node().EffectiveCpus(), r.view().used_cpus) - r.view().used_cpus; }},
      {"alloc_memory", [](R r) { return r.view().used_memory.value(); }},
      {"architecture", [](R r) { return r.view().vitals.architecture; }},
      {"boards", [](R) { return 1; }},
      {"boot_time", [](R r) { return N::At(r.view().vitals.boot_time); }},
      {"comment", [](R r) { return r.view().status.comment; }},
      {"cores", [](R r) { return r.node().cores_per_socket; }},
      {"cpu_load", [](R r) { return r.view().vitals.load.value_or(0); }},
      {"cpus", [](R r) { return r.node().cpus; }},
      {"effective_cpus", [](R r) { return r.node().EffectiveCpus(); }},
      {"extra", [](R r) { return r.view().status.extra; }},
      {"features", [](R r) { return r.node().AvailableFeatures(); }},
      {"active_features", [](R r) { return r.node().features; }},
      {"free_mem", [](R r) { return r.view().vitals.free_memory ? N::Of(r.view().vitals.free_memory.value_or(Mib()).value()) : N(); }},
      {"gres", [](R r) { return GresText(r.node()); }},
      {"gres_drained", [](R) { return "N/A"; }},
      {"gres_used", [](R r) { return ShowHeldGres(r.view().used_gres, &r.node()); }},
      {"instance_id", [](R r) { return r.view().status.instance_id; }},
      {"instance_type", [](R r) { return r.view().status.instance_type; }},
      {"last_busy", [](R r) { return N::At(r.view().last_busy); }},
      {"hostname", [](R r) { return r.node().HostName(); }},
      {"port", [](R r) { return r.view().port; }},
      {"name", [](R r) { return r.node().name; }},
      {"next_state_after_reboot", [](R r) { return Words{!r.view().status.next_state ? "INVALID" : r.view().status.next_state == NodeState::kDown ? "DOWN" : "RESUME"}; }},
      {"operating_system", [](R r) { return r.view().vitals.operating_system; }},
      {"owner", [](R r) { return r.view().owner; }},
      {"partitions", [](R r) { return PartitionNames(r); }},
      {"real_memory", [](R r) { return r.node().memory.value(); }},
      {"reason", [](R r) { return NodeReason(r.view()); }},
      {"reason_changed_at", [](R r) { return N::At(ReasonTime(r.view())); }},
      {"reason_set_by_user", [](R r) { return ReasonUser(r.view()); }},
      {"reservation", [](R r) { return r.view().reservation; }},
      {"resume_after", [](R r) { return N::At(r.view().status.resume_at); }},
      {"slurmd_start_time", [](R r) { return N::At(r.view().vitals.agent_start_time); }},
      {"sockets", [](R r) { return r.node().sockets; }},
      {"specialized_cores", [](R r) { return r.node().system_cpus.size() / r.node().CpusPerCore(); }},
      {"specialized_cpus", [](R r) { return r.node().system_cpus.ToRanges(); }},
      {"specialized_memory", [](R r) { return r.node().reserved_memory.value(); }},
      {"state", [](R r) { return StateWordsOf(r.view()); }},
      {"temporary_disk", [](R r) { return r.node().tmp_disk.value(); }},
      {"threads", [](R r) { return r.node().threads_per_core; }},
      {"tres", [](R r) { return ShowTres(ConfiguredTres(*r.cluster, r.index), r.cluster->header); }},
      {"tres_used", [](R r) { return ShowTres(UsedTres(r.view()), r.cluster->header); }},
      {"version", [](R r) { return r.view().vitals.agent_version; }},
      {"weight", [](R r) { return r.node().weight; }},
      {"burstbuffer_network_address cluster_name mcs_label", Absent<Text>()},
      {"gpu_spec", Absent<Text>(), 41},
      {"res_cores_per_gpu", Absent<int>(), 41},
      {"external_sensors power", [](R) { return Json::object(); }},
      {"cpu_binding energy.average_watts energy.base_consumed_energy energy.consumed_energy energy.previous_consumed_energy energy.last_collected", Absent<int>()},
      {"energy.current_watts", Absent<N>()},
      {"tres_weighted", [](R r) { return static_cast<double>(r.view().used_cpus); }},
      {"topology", Absent<Text>(), 43},
      {"cert_flags", Absent<Words>(), 43},
      {"tls_cert_last_renewal", Absent<N>(), 43},
  });
  return kSchema;
}

const JsonSchema& JsonPartition::Schema() {
  using R = const JsonPartition&;
  using N = JsonNumber;
  static const JsonSchema kSchema = JsonSchema::Of<JsonPartition>("partition_info", {
      {"accounts.allowed", [](R r) { return CommaList(r.partition->allow_accounts); }},
      {"accounts.deny", [](R r) { return CommaList(r.partition->deny_accounts); }},
      {"alternate", [](R r) { return r.partition->alternate; }},
      {"cpus.total", [](R r) { return CountByState(NodesOf(*r.cluster, *r.partition), true).back(); }},
      {"defaults.job", [](R r) { return ShowGpuDefaults(*r.partition); }},
      {"defaults.memory_per_cpu maximums.memory_per_cpu", [](R r, Text path) { return PartitionMemory(*r.partition, path).number; }},
      {"defaults.partition_memory_per_cpu defaults.partition_memory_per_node maximums.partition_memory_per_cpu maximums.partition_memory_per_node", [](R r, Text path) { return PartitionMemory(*r.partition, path); }},
      {"defaults.time", [](R r) { return r.partition->default_time == Duration() ? N() : N::Minutes(r.partition->default_time); }},
      {"grace_time", [](R r) { return r.partition->grace_time.count(); }},
      {"groups.allowed", [](R r) { return CommaList(r.partition->allow_groups); }},
      {"maximums.cpus_per_node", [](R r) { return N::Limit(r.partition->max_cpus_per_node); }},
      {"maximums.cpus_per_socket", [](R r) { return N::Limit(r.partition->max_cpus_per_socket.empty() ? 0 : r.partition->max_cpus_per_socket.front()); }},
      {"maximums.nodes", [](R r) { return N::Limit(r.partition->max_nodes); }},
      {"maximums.oversubscribe.flags", [](R r) { return JsonFlags({{"force", r.partition->forces_sharing}}); }},
      {"maximums.oversubscribe.jobs maximums.shares", [](R r) { return r.partition->exclusive ? 0 : r.partition->jobs_per_core; }},
      {"maximums.time", [](R r) { return N::Minutes(r.partition->max_time); }},
      {"minimums.nodes", [](R r) { return r.partition->min_nodes; }},
      {"name", [](R r) { return r.partition->name; }},
      {"nodes.allowed_allocation", [](R r) { return FoldHostList(r.partition->submit_hosts); }},
      {"nodes.configured", [](R r) { return HostListOf(NodesOf(*r.cluster, *r.partition)); }},
      {"nodes.total", [](R r) { return r.partition->nodes.size(); }},
      {"partition.state", [](R r) { return Words{std::string(PartitionStateName(r.partition->state))}; }},
      {"priority.job_factor", [](R r) { return r.partition->priority_factor; }},
      {"priority.tier", [](R r) { return r.partition->priority_tier; }},
      {"qos.allowed", [](R r) { return CommaList(r.partition->allow_qos); }},
      {"qos.assigned", [](R r) { return r.partition->qos; }},
      {"qos.deny", [](R r) { return CommaList(r.partition->deny_qos); }},
      {"suspend_time", [](R r) { return SecondsIfSet(r.partition->power.suspend_time); }},
      {"timeouts.resume", [](R r) { return SecondsIfSet(r.partition->power.resume_timeout); }},
      {"timeouts.suspend", [](R r) { return SecondsIfSet(r.partition->power.suspend_timeout); }},
      {"tres.billing_weights", [](R r) { return r.partition->billing_text; }},
      {"tres.configured", [](R r) { return ShowTres(ConfiguredTres(*r.cluster, *r.partition), r.cluster->header); }},
      {"node_sets", [](R r) { return CommaList(r.partition->node_sets); }},
      {"maximums.over_time_limit", [](R r) { return r.partition->over_time_limit ? N::Minutes(r.partition->over_time_limit.value_or(Duration())) : N(); }},
      {"cluster", Absent<Text>()},
      {"cpus.task_binding", Absent<int>()},
      {"select_type", Absent<Words>(), 41},
      {"topology", Absent<Text>(), 43},
  });
  return kSchema;
}

const JsonSchema& JsonNodeGroup::Schema() {
  using R = const JsonNodeGroup&;
  using V = const NodeView&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonNodeGroup>("sinfo", {
      {"comment", [](R r) { return r.first().status.comment; }},
      {"cores.minimum cores.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) -> int64_t { return v.node.cores_per_socket; }); }},
      {"cpus.allocated cpus.idle cpus.other cpus.total nodes.allocated nodes.idle nodes.other nodes.total", [](R r, Text path) { return CountAt(r, path); }},
      {"cpus.load.minimum cpus.load.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) -> int64_t { return v.vitals.load.value_or(0); }); }},
      {"cpus.minimum cpus.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) -> int64_t { return v.node.cpus; }); }},
      {"cpus.per_node.max", [](R r) { return JsonNumber::Limit(r.partition.partition->max_cpus_per_node); }},
      {"disk.minimum disk.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) { return v.node.tmp_disk.value(); }); }},
      {"extra", [](R r) { return r.first().status.extra; }},
      {"features.total", [](R r) { return CommaList(r.first().node.AvailableFeatures()); }},
      {"features.active", [](R r) { return CommaList(r.first().node.features); }},
      {"gres.total", [](R r) { return GresText(r.first().node); }},
      {"gres.used", [](R r) { return ShowHeldGres(r.first().used_gres, &r.first().node); }},
      {"memory.allocated", [](R r) { return MemoryInUse(r); }},
      {"memory.free.minimum memory.free.maximum", [](R r, Text path) { return JsonNumber::IfGiven(Extreme(r, path, [](V v) { return v.vitals.free_memory.value_or(Mib()).value(); })); }},
      {"memory.minimum memory.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) { return v.node.memory.value(); }); }},
      {"node.state", [](R r) { return StateWordsOf(r.first()); }},
      {"nodes.nodes nodes.hostnames nodes.addresses", [](R r, Text path) { return NamesIn(r, path); }},
      {"partition", [](R r) { return r.partition; }},
      {"reason.description", [](R r) { return NodeReason(r.first()); }},
      {"reason.time", [](R r) { return UnixSeconds(ReasonTime(r.first())); }},
      {"reason.user", [](R r) { return ReasonUser(r.first()); }},
      {"reservation", [](R r) { return r.first().reservation; }},
      {"resource_spec.cpus", [](R r) { return r.first().node.system_cpus.ToRanges(); }},
      {"resource_spec.memory", [](R r) { return r.first().node.reserved_memory.value(); }},
      {"sockets.minimum sockets.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) -> int64_t { return v.node.sockets; }); }},
      {"threads.minimum threads.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) -> int64_t { return v.node.threads_per_core; }); }},
      {"weight.minimum weight.maximum", [](R r, Text path) { return Extreme(r, path, [](V v) -> int64_t { return v.node.weight; }); }},
      {"cluster", Absent<Text>()},
      {"port", [](R r) { return r.first().port; }},
  });
  return kSchema;
}

const JsonSchema& JsonReservation::Schema() {
  using R = const JsonReservation&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonReservation>("reservation_info", {
      {"accounts", [](R r) { return CommaList(r.reservation->accounts); }},
      {"core_count", [](R r) { return ReservedCpusOf(*r.cluster, *r.reservation).cores; }},
      {"end_time", [](R r) { return JsonNumber::At(r.reservation->end); }},
      {"features", [](R r) { return r.reservation->features; }},
      {"flags", [](R r) { return ReservationFlagWords(*r.reservation); }},
      {"groups", [](R r) { return CommaList(r.reservation->groups); }},
      {"licenses", [](R r) { return FormatLicenses(r.reservation->licenses); }},
      {"name", [](R r) { return r.reservation->name; }},
      {"node_count", [](R r) { return r.reservation->nodes.size(); }},
      {"node_list", [](R r) { return r.reservation->HostList(); }},
      {"partition", [](R r) { return r.reservation->partition; }},
      {"purge_completed.time", [](R r) { return JsonNumber::IfGiven(r.reservation->purge_after.count()); }},
      {"start_time", [](R r) { return JsonNumber::At(r.reservation->start); }},
      {"tres", [](R r) { return ReservedTres(*r.cluster, *r.reservation); }},
      {"users", [](R r) { return CommaList(r.reservation->users); }},
      {"burst_buffer", Absent<Text>()},
      {"core_specializations", Absent<Words>()},
      {"max_start_delay", [](R r) { return r.reservation->max_start_delay.count(); }},
      {"watts", Absent<JsonNumber>()},
  });
  return kSchema;
}

const JsonSchema& JsonLicense::Schema() {
  using R = const JsonLicense&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonLicense>("license", {
      {"LicenseName", [](R r) { return r.license->name; }},
      {"Total", [](R r) { return r.license->total; }},
      {"Used", [](R r) { return r.license->used; }},
      {"Free", [](R r) { return r.license->total - r.license->used; }},
      {"Reserved", [](R r) { return r.license->reserved; }},
      {"Remote", [](R r) { return absl::StrContains(r.license->name, '@'); }},
      {"LastConsumed LastDeficit LastUpdate", Absent<int>()},
      {"Nodes", Absent<Text>(), 44},
  });
  return kSchema;
}

const JsonSchema& JsonPing::Schema() {
  using R = const JsonPing&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonPing>("controller_ping", {
      {"hostname", [](R r) { return r.status().name(); }},
      {"pinged", [](R r) { return r.status().is_up() ? "UP" : "DOWN"; }},
      {"mode", [](R r) { return ControllerMode(*r.controllers, r.index); }},
      {"responding", [](R r) { return r.status().is_up(); }, 42},
      {"primary", [](R r) { return r.index == 0; }, 42},
      {"latency", Absent<int>()},
  });
  return kSchema;
}

const JsonSchema& JsonDatabasePing::Schema() {
  using R = const JsonDatabasePing&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonDatabasePing>("slurmdbd_ping", {
      {"hostname", [](R r) { return r.of.status().name(); }},
      {"responding", [](R r) { return r.of.status().is_up(); }},
      {"primary", [](R r) { return r.of.index == 0; }},
      {"latency", Absent<int>()},
  });
  return kSchema;
}
// clang-format on

std::vector<JsonPing> JsonPingsOf(const v1::Controllers& controllers) {
  std::vector<JsonPing> pings;
  pings.reserve(static_cast<size_t>(controllers.all_size()));
  for (int index = 0; index < controllers.all_size(); ++index)
    pings.push_back({&controllers, index});
  return pings;
}

}  // namespace weft
