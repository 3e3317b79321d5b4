#include "rules/records.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "lua/slurm_names.h"
#include "model/tres.h"
#include "policy/access.h"
#include "rules/tres_fields.h"

namespace weft {
namespace {

using RecordFields = std::map<Text, LuaValue>;

LuaValue ValueNamed(const RecordFields& fields, Text name) {
  const auto found = fields.find(name);
  return found == fields.end() ? LuaValue() : found->second;
}

// A table whose fields are worked out when the script first reads one.
LuaValue LazyRecord(std::function<RecordFields()> make) {
  const auto fields = std::make_shared<RecordFields>();
  return MakeLuaObject({.get = [fields, make = std::move(make)](const std::string& name) {
    if (fields->empty()) *fields = make();
    return ValueNamed(*fields, name);
  }});
}

LuaValue ListOrNil(const std::vector<std::string>& list) {
  return TextOrNil(absl::StrJoin(list, ","));
}

int64_t CountOrInfinite(uint32_t count) { return count == 0 ? kInfiniteValue : count; }

int64_t SlurmStateNumber(JobState state) {
  constexpr int64_t kCompletingFlag = 0x8000;
  if (state == JobState::kPending) return 0;
  if (state == JobState::kSuspended) return 2;
  return state == JobState::kCompleting ? 3 | kCompletingFlag : 1;
}

// The fields that job_desc lacks, or in which a job differs from its request.
RecordFields OwnFieldsOf(const Job& job) {
  const Footprint& asked = job.requested;
  const Allocation* given = job.attempt ? job.attempt->allocation.get() : nullptr;
  const LuaValue asked_tres =
      FormatTresCounts(TresOf(asked.cpus, asked.total_memory, asked.nodes, asked.gres, {}));
  const LuaValue given_tres = TextOrNil(given == nullptr ? "" : FormatTresCounts(TresOf(*given)));
  const bool is_task = job.IsArray() && job.id != job.array_id;
  return {
      {"job_id", job.id.value()},
      {"job_state", SlurmStateNumber(job.state)},
      {"array_job_id", job.array_id.value()},
      {"array_task_id", is_task ? int64_t{job.array_tasks.front()} : kNoValue},
      {"array_task_cnt", job.IsArray() ? LuaValue(job.array_tasks.size()) : LuaValue()},
      {"partition", job.Partitions()},
      {"time_limit", LuaMinutes(job.time_limit)},
      {"nice", kNiceOffset + job.nice},
      // The priority of a job that is neither held nor given one is derived, and reads as 1.
      {"priority", job.hold != Hold::kNone ? 0 : std::max(job.fixed_priority, 1U)},
      {"direct_set_prio", int64_t{job.fixed_priority > 0}},
      {"min_nodes", asked.nodes},
      {"max_nodes", job.request->max_nodes},
      {"min_cpus", asked.cpus},
      {"max_cpus", kNoValue},
      {"pn_min_cpus", std::max({job.request->min_cpus_per_node, job.request->cpus_per_task, 1U})},
      {"min_mem_per_node", MemoryOn(MemoryBasis::kPerNode, asked.memory)},
      {"min_mem_per_cpu", MemoryOn(MemoryBasis::kPerCpu, asked.memory)},
      {"pn_min_memory", FlaggedMemory(asked.memory)},
      {"gres_req", asked_tres},
      {"tres_fmt_req_str", asked_tres},
      {"tres_fmt_alloc_str", given_tres},
      {"nodes", TextOrNil(given == nullptr ? "" : given->HostList())},
      {"batch_host", TextOrNil(given == nullptr ? "" : given->nodes.front().node)},
      {"total_cpus", given == nullptr ? 0 : given->Cpus()},
      {"total_nodes", given == nullptr ? 0 : std::ssize(given->nodes)},
      {"submit_time", UnixSeconds(job.submit_time)},
      {"begin_time", UnixSeconds(job.begin_time)},
      {"start_time", given == nullptr ? 0 : UnixSeconds(job.attempt->start_time)},
      {"end_time", given == nullptr ? 0 : UnixSeconds(job.attempt->start_time + job.time_limit)},
      {"restart_cnt", job.restarts},
      {"dependency", TextOrNil(job.dependencies.ToString())},
      {"time_min", int64_t{job.request->least_time.count() / 60}},
      {"site_factor", int64_t{job.spec->site_factor}},
      {"het_job_id", job.spec->het.leader.value()},
      {"het_job_offset", job.spec->het.offset},
      {"exit_code", 0},
  };
}

// The bits of a partition's state_up.
constexpr int64_t kTakesJobs = 1;
constexpr int64_t kStartsJobs = 2;

int64_t SlurmPartitionState(PartitionState state) {
  using enum PartitionState;
  return (state == kUp || state == kDown ? kTakesJobs : 0) |
         (state == kUp || state == kDrain ? kStartsJobs : 0);
}

RecordFields FieldsOf(const Cluster& cluster, const Partition& partition) {
  constexpr int64_t kForcedSharing = 0x8000;
  const auto memory = [](const MemoryRequest& set, MemoryBasis basis) {
    const bool reads_as_zero = set.basis == MemoryBasis::kUnset && basis == MemoryBasis::kPerNode;
    return reads_as_zero ? LuaValue(0) : MemoryOn(basis, set);
  };
  int64_t cpus = 0;
  for (const NodeIndex index : partition.nodes) cpus += cluster.nodes[index].cpus;
  const int64_t sharing = partition.exclusive ? 0
                                              : partition.jobs_per_core |
                                                    (partition.forces_sharing ? kForcedSharing : 0);
  return {
      {"name", partition.name},
      {"nodes", TextOrNil(cluster.HostList(partition.nodes))},
      {"total_nodes", std::ssize(partition.nodes)},
      {"total_cpus", cpus},
      {"state_up", SlurmPartitionState(partition.state)},
      {"flag_default", int64_t{partition.is_default}},
      {"flags", (partition.is_default ? 1 : 0) | (partition.hidden ? 2 : 0) |
                    (partition.no_root_jobs ? 4 : 0) | (partition.root_only ? 8 : 0)},
      {"default_time", LuaMinutes(partition.default_time)},
      {"max_time", LuaMinutes(partition.max_time)},
      {"min_nodes", partition.min_nodes},
      {"min_nodes_orig", partition.min_nodes},
      {"max_nodes", CountOrInfinite(partition.max_nodes)},
      {"max_nodes_orig", CountOrInfinite(partition.max_nodes)},
      {"max_cpus_per_node", CountOrInfinite(partition.max_cpus_per_node)},
      {"max_cpus_per_socket",
       CountOrInfinite(partition.max_cpus_per_socket.empty() ? 0
                                                             : partition.max_cpus_per_socket[0])},
      {"max_share", sharing},
      {"max_oversubscribe", sharing},
      {"def_mem_per_cpu", memory(partition.defaults.memory, MemoryBasis::kPerCpu)},
      {"def_mem_per_node", memory(partition.defaults.memory, MemoryBasis::kPerNode)},
      {"max_mem_per_cpu", memory(partition.defaults.max_memory, MemoryBasis::kPerCpu)},
      {"max_mem_per_node", memory(partition.defaults.max_memory, MemoryBasis::kPerNode)},
      {"priority_job_factor", partition.priority_factor},
      {"priority_tier", partition.priority_tier},
      {"qos", TextOrNil(partition.qos)},
      {"alternate", TextOrNil(partition.alternate)},
      {"billing_weights_str", TextOrNil(partition.billing_text)},
      {"allow_accounts", ListOrNil(partition.allow_accounts)},
      {"allow_alloc_nodes", ListOrNil(partition.submit_hosts)},
      {"allow_groups", ListOrNil(partition.allow_groups)},
      {"allow_qos", ListOrNil(partition.allow_qos)},
      {"deny_accounts", ListOrNil(partition.deny_accounts)},
      {"deny_qos", ListOrNil(partition.deny_qos)},
  };
}

RecordFields FieldsOf(const Reservation& reservation) {
  constexpr int64_t kMaintenanceFlag = 1;
  return {
      {"name", reservation.name},
      {"start_time", UnixSeconds(reservation.start)},
      {"end_time", UnixSeconds(reservation.end)},
      {"duration", LuaMinutes(reservation.end - reservation.start)},
      {"flags", reservation.maintenance ? kMaintenanceFlag : 0},
      {"node_list", TextOrNil(reservation.HostList())},
      {"node_cnt", std::ssize(reservation.nodes)},
      {"partition", TextOrNil(reservation.partition)},
      {"features", TextOrNil(reservation.features)},
      {"comment", TextOrNil(reservation.comment)},
      {"users", ListOrNil(reservation.users)},
      {"accounts", ListOrNil(reservation.accounts)},
  };
}

}  // namespace

LuaValue JobRecordField(const Snapshot& live, const Job& job, const std::string& name) {
  const RecordFields own = OwnFieldsOf(job);
  if (own.contains(name)) return ValueNamed(own, name);
  const JobField* field = FindJobField(name);
  if (field == nullptr) return {};
  return field->get({.submission = {*job.spec, *job.request},
                     .payload = std::make_shared<Payload>(),
                     .admin_comment = job.spec->admin_comment,
                     .release = live.cluster().settings.compatibility});
}

LuaValue JobRecordTable(const Snapshot& live, const Job& job) {
  return MakeLuaObject(
      {.get = [&live, &job](const std::string& name) { return JobRecordField(live, job, name); }});
}

LuaValue PartitionTables(const Snapshot& live, const Caller& caller) {
  const Cluster& cluster = live.cluster();
  LuaItems items;
  for (const Partition& partition : cluster.partitions) {
    if ((SlurmPartitionState(partition.state) & kTakesJobs) == 0 ||
        CheckPartitionAccess(caller, partition).ok())
      items.emplace_back(partition.name, LazyRecord([&cluster, &partition] {
                           return FieldsOf(cluster, partition);
                         }));
  }
  return LuaTable(std::move(items));
}

LuaValue ClusterTable(const Snapshot& live, const std::string& name) {
  LuaItems items;
  if (name == "jobs") {
    live.jobs.ForEach([&](const JobEntry& entry) {
      items.emplace_back(absl::StrCat(entry.job.id.value()), JobRecordTable(live, entry.job));
    });
  } else if (name == "reservations") {
    for (const Reservation& each : *live.reservations) {
      if (!each.is_lease)
        items.emplace_back(each.name, LazyRecord([&each] { return FieldsOf(each); }));
    }
  } else if (name == "qos_priorities") {
    for (const Qos& qos : live.accounts->qos) items.emplace_back(qos.name, qos.priority);
  } else {
    return {};
  }
  return LuaTable(std::move(items));
}

}  // namespace weft
