#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/format/json.h"
#include "cli/format/json_views.h"
#include "cli/format/node_text.h"
#include "cli/format/usage_totals.h"

namespace weft {
namespace {

std::string Commas(const Words& words) { return absl::StrJoin(words, ","); }

Words Flags(std::initializer_list<std::pair<Text, bool>> flags) {
  Words set;
  for (const auto& [name, on] : flags) {
    if (on) set.emplace_back(name);
  }
  return set;
}

}  // namespace

std::string NodeJson(const ClusterView& cluster, NodeIndex index) {
  const NodeView& view = cluster.nodes[index];
  const Node& node = view.node;
  const Words flags = absl::StrSplit(ShowNodeFlags(view), '+');
  Json json;
  json["name"] = node.name;
  json["state"] = absl::AsciiStrToLower(flags.front());
  json["state_flags"] = Words(flags.begin() + 1, flags.end());
  json["active_features"] = Commas(node.features);
  json["address"] = node.address.empty() ? node.name : node.address;
  json["alloc_cpus"] = view.used_cpus;
  json["alloc_memory"] = view.used_memory.value();
  const NodeVitals& vitals = view.vitals;
  json["architecture"] = vitals.architecture;
  json["boot_time"] = UnixSeconds(vitals.boot_time);
  json["cpu_load"] = vitals.load ? Json(*vitals.load) : Json();
  json["free_memory"] = vitals.free_memory ? Json(vitals.free_memory->value()) : Json();
  json["operating_system"] = vitals.operating_system;
  json["slurmd_start_time"] = UnixSeconds(vitals.agent_start_time);
  json["slurmd_version"] = vitals.agent_version;
  json["cores"] = node.cores_per_socket;
  json["cpus"] = node.cpus;
  json["features"] = Commas(node.AvailableFeatures());
  json["gres"] = node.gres.empty() ? "" : ShowGres(node);
  json["gres_used"] = ShowHeldGres(view.used_gres, &node);
  json["hostname"] = node.HostName();
  json["idle_cpus"] = std::max(node.EffectiveCpus(), view.used_cpus) - view.used_cpus;
  json["partitions"] = Json::array();
  for (const Partition* each : PartitionsOf(cluster, index))
    json["partitions"].push_back(each->name);
  json["real_memory"] = node.memory.value();
  json["reason"] = NodeReason(view);
  json["reason_changed_at"] = view.status.reason.empty() ? 0 : UnixSeconds(view.status.set_at);
  json["reason_set_by_user"] = view.status.reason.empty() ? Json() : Json(view.status.set_by);
  json["sockets"] = node.sockets;
  json["temporary_disk"] = node.tmp_disk.value();
  json["threads"] = node.threads_per_core;
  json["tres"] = ShowTres(ConfiguredTres(cluster, index), cluster.header);
  json["tres_used"] = ShowTres(UsedTres(view), cluster.header);
  json["weight"] = node.weight;
  return Dump(json);
}

std::string PartitionJson(const ClusterView& cluster, const Partition& partition) {
  const auto minutes = [](Duration span) {
    return span > Duration() && span < kUnlimited ? Json(span.count() / 60) : Json();
  };
  const auto memory = [](const MemoryRequest& each, MemoryBasis basis) {
    return each.basis == basis ? Json(each.size.value()) : Json();
  };
  const auto limit = [](uint32_t count) { return count > 0 ? int64_t{count} : -1; };
  Json json;
  json["name"] = partition.name;
  json["state"] = std::string(PartitionStateName(partition.state));
  json["allowed_accounts"] = Commas(partition.allow_accounts);
  json["allowed_groups"] = Commas(partition.allow_groups);
  json["allowed_qos"] = Commas(partition.allow_qos);
  json["billing_weights"] = partition.billing_text;
  json["default_memory_per_cpu"] = memory(partition.defaults.memory, MemoryBasis::kPerCpu);
  json["default_memory_per_node"] = memory(partition.defaults.memory, MemoryBasis::kPerNode);
  json["default_time_limit"] = minutes(partition.default_time);
  json["denied_accounts"] = Commas(partition.deny_accounts);
  json["denied_qos"] = Commas(partition.deny_qos);
  json["flags"] = Flags({{"default", partition.is_default},
                         {"hidden", partition.hidden},
                         {"no_root", partition.no_root_jobs},
                         {"root_only", partition.root_only},
                         {"reservation_required", partition.requires_reservation}});
  json["max_time_limit"] = minutes(partition.max_time);
  json["maximum_cpus_per_node"] = limit(partition.max_cpus_per_node);
  json["maximum_memory_per_node"] = memory(partition.defaults.max_memory, MemoryBasis::kPerNode);
  json["maximum_nodes_per_job"] = limit(partition.max_nodes);
  json["min_nodes_per_job"] = partition.min_nodes;
  json["nodes"] = HostListOf(NodesOf(cluster, partition));
  json["preemption_grace_time"] = partition.grace_time.count();
  json["priority_job_factor"] = partition.priority_factor;
  json["priority_tier"] = partition.priority_tier;
  json["qos"] = partition.qos;
  json["total_cpus"] = TotalsOf(cluster, &partition).cpus.total;
  json["total_nodes"] = partition.nodes.size();
  return Dump(json);
}

std::string ReservationJson(const Reservation& reservation) {
  using enum Recurrence;
  const Recurrence repeats = reservation.recurrence;
  return Dump({{"name", reservation.name},
               {"start_time", UnixSeconds(reservation.start)},
               {"end_time", UnixSeconds(reservation.end)},
               {"node_count", reservation.nodes.size()},
               {"node_list", reservation.HostList()},
               {"partition", reservation.partition},
               {"features", reservation.features},
               {"users", Commas(reservation.users)},
               {"groups", Commas(reservation.groups)},
               {"accounts", Commas(reservation.accounts)},
               {"licenses", FormatLicenses(reservation.licenses)},
               {"flags", Flags({{"MAINT", reservation.maintenance},
                                {"OVERLAP", reservation.overlaps},
                                {"IGNORE_JOBS", reservation.ignores_jobs},
                                {"SPEC_NODES", reservation.named_nodes},
                                {"FLEX", reservation.flex},
                                {"ANY_NODES", reservation.any_nodes},
                                {"STATIC", reservation.static_nodes},
                                {"PART_NODES", reservation.partition_nodes},
                                {"REPLACE", reservation.replaces_busy},
                                {"REPLACE_DOWN", reservation.replaces_down},
                                {"PURGE_COMP", reservation.purge_after > Duration()},
                                {"MAGNETIC", reservation.magnetic},
                                {"TIME_FLOAT", reservation.IsFloating()},
                                {"NO_HOLD_JOBS_AFTER_END", reservation.frees_jobs},
                                {"USER_DELETE", reservation.users_may_delete},
                                {"HOURLY", repeats == kHourly},
                                {"DAILY", repeats == kDaily},
                                {"WEEKDAY", repeats == kWeekdays},
                                {"WEEKEND", repeats == kWeekends},
                                {"WEEKLY", repeats == kWeekly}})}});
}

std::string LicenseJson(const LicenseView& license) {
  return Dump({{"LicenseName", license.name},
               {"Total", license.total},
               {"Used", license.used},
               {"Free", license.total - license.used},
               {"Reserved", license.reserved}});
}

std::string PlainJson(const std::vector<Setting>& fields) {
  Json json = Json::object();
  for (const auto& [key, value] : fields) json[key] = value;
  return Dump(json);
}

void PrintJsonList(Text name, const std::vector<std::string>& records) {
  Print(R"({"meta":{"plugin":{"type":"openapi/v0.0.38","name":"Weft"},)");
  Print(absl::StrCat(
      R"("Slurm":{"version":{"major":22,"minor":5,"micro":8},"release":"22.05.8"}},"errors":[],")",
      name, "\":["));
  for (const std::string& record : records)
    Print(absl::StrCat(&record == records.data() ? "\n" : ",\n", record));
  PrintLine("\n]}");
}

}  // namespace weft
