#include "cli/json/jobs.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "cli/format/job_text.h"
#include "cli/format/node_text.h"

namespace weft {
namespace {

struct JsonCore {
  uint32_t index;
  bool is_held;

  static const JsonSchema& Schema() {
    using R = const JsonCore&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonCore>(
        "job_core",
        {
            {"index", [](R r) { return r.index; }},
            {"status", [](R r) { return Words{r.is_held ? "ALLOCATED" : "UNALLOCATED"}; }},
        });
    return kSchema;
  }
};

struct JsonSocket {
  uint32_t index;
  std::vector<JsonCore> cores;

  static const JsonSchema& Schema() {
    using R = const JsonSocket&;
    static const JsonSchema kSchema =
        JsonSchema::Of<JsonSocket>("job_socket", {
                                                     {"index", [](R r) { return r.index; }},
                                                     {"cores", [](R r) { return r.cores; }},
                                                 });
    return kSchema;
  }
};

struct JsonJobNode {
  uint32_t index;
  const NodeAllocation* held;
  const NodeView* view;  // Null if PrivateData hides the node.

  std::vector<JsonSocket> Sockets() const {
    std::vector<JsonSocket> sockets;
    for (uint32_t socket = 0; view != nullptr && socket < view->node.sockets; ++socket) {
      const Node& node = view->node;
      sockets.push_back({socket});
      for (uint32_t core = 0; core < node.cores_per_socket; ++core)
        sockets.back().cores.push_back(
            {core,
             held->cpus.Contains(((socket * node.cores_per_socket) + core) * node.CpusPerCore())});
    }
    return sockets;
  }

  // In v0.0.40, the keys are the numbers of the sockets and cores that the job holds.
  Json SocketsByNumber() const {
    Json sockets = Json::object();
    for (const JsonSocket& socket : Sockets()) {
      for (const JsonCore& core : socket.cores) {
        if (core.is_held)
          sockets[absl::StrCat(socket.index)]["cores"][absl::StrCat(core.index)] = "allocated";
      }
    }
    return sockets;
  }
  static const JsonSchema& Schema() {
    using R = const JsonJobNode&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonJobNode>(
        "job_node",
        {
            {"nodename", [](R r) { return r.held->node; }, 40, 40},
            {"cpus_used", [](R r) { return r.held->cpus.size(); }, 40, 40},
            {"memory_allocated memory_used", [](R r) { return r.held->memory.value(); }, 40, 40},
            {"sockets", [](R r) { return r.SocketsByNumber(); }, 40, 40},
            {"index", [](R r) { return r.index; }, 41},
            {"name", [](R r) { return r.held->node; }, 41},
            {"cpus.count cpus.used", [](R r) { return r.held->cpus.size(); }, 41},
            {"memory.allocated memory.used", [](R r) { return r.held->memory.value(); }, 41},
            {"sockets", [](R r) { return r.Sockets(); }, 41},
        });
    return kSchema;
  }
};

struct JsonJobResources {
  const JsonJob* of;
  std::shared_ptr<const Allocation> allocation;

  std::vector<JsonJobNode> Nodes() const {
    std::vector<JsonJobNode> nodes;
    for (const NodeAllocation& held : allocation->nodes)
      nodes.push_back(
          {static_cast<uint32_t>(nodes.size()), &held, FindNode(*of->cluster, held.node)});
    return nodes;
  }

  uint32_t Cores() const {
    uint32_t cores = 0;
    for (const JsonJobNode& node : Nodes())
      cores += node.held->cpus.size() / (node.view == nullptr ? 1 : node.view->node.CpusPerCore());
    return cores;
  }
  static const JsonSchema& Schema() {
    using R = const JsonJobResources&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonJobResources>(
        "job_resources",
        {
            {"nodes", [](R r) { return r.allocation->HostList(); }, 40, 40},
            {"allocated_cores", [](R r) { return r.Cores(); }, 40, 40},
            {"allocated_cpus", [](R r) { return r.allocation->Cpus(); }, 40, 40},
            {"allocated_hosts", [](R r) { return r.allocation->nodes.size(); }, 40, 40},
            {"allocated_nodes", [](R r) { return r.Nodes(); }, 40, 40},
            {"select_type", [](R) { return Words{"CORE"}; }, 41},
            {"nodes.select_type",
             [](R r) { return Words{r.of->request().exclusive ? "RESERVED" : "ONE_ROW"}; }, 41},
            {"nodes.count", [](R r) { return r.allocation->nodes.size(); }, 41},
            {"nodes.list", [](R r) { return r.allocation->HostList(); }, 41},
            {"nodes.whole", [](R r) { return r.of->request().exclusive; }, 41},
            {"nodes.allocation", [](R r) { return r.Nodes(); }, 41},
            {"cpus", [](R r) { return r.allocation->Cpus(); }, 41},
            {"threads_per_core",
             [](R r) { return JsonNumber::IfGiven(r.of->request().threads_per_core); }, 41},
        });
    return kSchema;
  }
};

struct JsonPartitionPriority {
  const PriorityView* view;

  static const JsonSchema& Schema() {
    using R = const JsonPartitionPriority&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonPartitionPriority>(
        "partition_priority", {
                                  {"partition", [](R r) { return r.view->partition; }},
                                  {"priority", [](R r) { return r.view->priority; }},
                              });
    return kSchema;
  }
};

std::vector<JsonPartitionPriority> PrioritiesOf(const JobView& view) {
  std::vector<JsonPartitionPriority> list;
  list.reserve(view.priorities.size());
  for (const PriorityView& each : view.priorities) list.push_back({&each});
  return list;
}

// The base state, and then any flag.
Words StateWords(const Job& job) {
  const JobState shown = DisplayState(job);
  JobState base = job.state;
  if (base == JobState::kCompleting) base = job.attempt->outcome.value_or(JobState::kCompleted);
  if (base == JobState::kRequeued) base = JobState::kPending;
  Words words = {std::string(StateName(base))};
  if (shown != base) words.emplace_back(StateName(shown));
  return words;
}

Words GresDetail(const Job& job) {
  Words details;
  if (!job.attempt) return details;
  const std::shared_ptr<const Allocation> allocation = job.attempt->RemainingAllocation();
  for (const NodeAllocation& held : allocation->nodes) {
    if (!held.gres.empty()) details.push_back(ShowHeldGres(held.gres, nullptr));
  }
  return details;
}

JsonNumber MemoryIf(const Job& job, MemoryBasis basis) {
  return job.requested.memory.basis == basis ? JsonNumber::Of(job.requested.memory.size.value())
                                             : JsonNumber();
}

JsonNumber AttemptTime(const Job& job, Time AttemptHeader::* member) {
  return JsonNumber::At(job.attempt ? (*job.attempt).*member : kNoTime);
}

std::string ScriptStream(const Job& job, Stream stream) {
  return job.spec->HasScript() ? StreamPath(job, stream) : "";
}

}  // namespace

Text BareReason(Text reason) { return reason.substr(0, reason.find_first_of(",:")); }
JsonExitCode JsonExitCode::Of(Text text, bool is_pending) {
  const std::pair<Text, Text> parts = absl::StrSplit(text, ':');
  return {ParseCount(parts.first).value_or(0), ParseCount(parts.second).value_or(0), is_pending};
}

const JsonSchema& JsonExitCode::Schema() {
  using R = const JsonExitCode&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonExitCode>(
      "exit_code", {
                       {"status",
                        [](R r) {
                          return Words{r.is_pending    ? "PENDING"
                                       : r.signal != 0 ? "SIGNALED"
                                       : r.status != 0 ? "ERROR"
                                                       : "SUCCESS"};
                        }},
                       {"return_code",
                        [](R r) {
                          return r.signal != 0 || r.is_pending ? JsonNumber()
                                                               : JsonNumber::Of(r.status);
                        }},
                       {"signal.id", [](R r) { return JsonNumber::IfGiven(r.signal); }},
                       {"signal.name", [](R r) { return SignalName(static_cast<int>(r.signal)); }},
                   });
  return kSchema;
}

// clang-format off
// NOLINTNEXTLINE(readability-function-size): it is one table.
const JsonSchema& JsonJob::Schema() {
  using R = const JsonJob&;
  using N = JsonNumber;
  static const JsonSchema kSchema = JsonSchema::Of<JsonJob>("job_info", {
      {"account", [](R r) { return r.spec().account; }},
      {"accrue_time", [](R r) { return N::At(r.job().accrue_time); }},
      {"admin_comment", [](R r) { return r.spec().admin_comment; }},
      {"allocating_node", [](R r) { return r.spec().submit_host; }},
      {"array_job_id", [](R r) { return N::Of(r.job().array_id.value()); }},
      {"array_max_tasks", [](R r) { return N::Of(r.job().array_throttle); }},
      {"array_task_id", [](R r) { return r.job().array_tasks.size() == 1 ? N::Of(r.job().array_tasks.front()) : N(); }},
      {"array_task_string", [](R r) { return r.job().array_tasks.size() > 1 ? ArrayTasks(r.job()) : ""; }},
      {"batch_flag", [](R r) { return !r.spec().interactive; }},
      {"batch_features", [](R r) { return r.request().batch_features; }},
      {"batch_host", [](R r) { return r.job().attempt ? r.job().attempt->allocation->nodes.front().node : ""; }},
      {"billable_tres", [](R r) { return r.job().attempt ? JsonFraction{r.job().attempt->allocation->billing} : JsonFraction(); }},
      {"cluster", [](R r) { return r.header->name; }},
      {"command", [](R r) { return r.spec().command; }},
      {"comment", [](R r) { return r.spec().comment; }},
      {"container", [](R r) { return r.spec().container ? r.spec().container->Source() : ""; }},
      {"container_id", [](R r) { return r.spec().container ? r.spec().container->name : ""; }},
      {"contiguous", [](R r) { return r.request().contiguous; }},
      {"cores_per_socket", [](R r) { return N::IfGiven(r.request().cores_per_socket); }},
      {"cpus", [](R r) { return N::Of(HeldTres(r.job()).cpus); }},
      {"cpus_per_task", [](R r) { return N::Of(std::max(r.request().cpus_per_task, 1U)); }},
      {"cpus_per_tres", [](R r) { return CpusPerTres(*r.header, r.job()); }},
      {"cron", [](R r) { return r.spec().cron; }},
      {"current_working_directory", [](R r) { return r.spec().work_dir; }},
      {"deadline", [](R r) { return N::At(r.spec().deadline); }},
      {"dependency", [](R r) { return r.job().dependencies.ToString(); }},
      {"derived_exit_code", [](R r) { return JsonExitCode::Of(DerivedExitCode(r.job())); }},
      {"eligible_time", [](R r) { return N::At(EligibleTime(r.job())); }},
      {"end_time", [](R r) { return N::At(EndTime(*r.view, r.header->now)); }},
      {"excluded_nodes", [](R r) { return r.request().excluded_nodes; }},
      {"exclusive", [](R r) { return JsonFlags({{"true", r.request().exclusive}, {"user", r.request().exclusive_user}, {"topo", r.request().exclusive_leaves}}); }, 40, 41},
      {"exit_code", [](R r) { return JsonExitCode::Of(QueueExitCode(*r.header, r.job())); }},
      {"extra", [](R r) { return r.spec().extra; }},
      {"failed_node", [](R r) { return r.job().attempt ? r.job().attempt->failed_node : ""; }},
      {"features", [](R r) { return r.request().constraint; }},
      {"flags", [](R r) { return JsonFlags({{"KILL_INVALID_DEPENDENCY", r.spec().kill_on_invalid_dependency == true}, {"SPREAD_JOB", r.request().spread}, {"PREFER_MINIMUM_NODE_COUNT", r.request().use_min_nodes}, {"EXACT_TASK_COUNT_REQUESTED", r.request().tasks > 0}, {"EXACT_CPU_COUNT_REQUESTED", r.request().cpus_per_task > 0}, {"JOB_WAS_RUNNING", r.job().attempt != nullptr}, {"CRON_JOB", !r.spec().cron.empty()}}); }},
      {"gres_detail", [](R r) { return GresDetail(r.job()); }},
      {"group_id", [](R r) { return r.spec().owner.gid.value(); }},
      {"group_name", [](R r) { return r.spec().owner.group; }},
      {"het_job_id", [](R r) { return N::Of(r.spec().het.leader.value()); }},
      {"het_job_id_set", [](R r) { return HetJobIds(r.job()); }},
      {"het_job_offset", [](R r) { return N::Of(r.spec().het.offset); }},
      {"hold", [](R r) { return r.job().hold != Hold::kNone; }},
      {"job_id", [](R r) { return r.job().id.value(); }},
      {"job_resources", [](R r) { return r.job().attempt ? std::optional(JsonJobResources{&r, r.job().attempt->RemainingAllocation()}) : std::nullopt; }},
      {"job_size_str", [](R r) { return SplitList(r.request().node_counts); }},
      {"job_state", [](R r) { return StateWords(r.job()); }},
      {"last_sched_evaluation", [](R r) { return N::At(r.job().attempt ? r.job().attempt->start_time : r.header->now); }},
      {"licenses", [](R r) { return r.request().licenses; }},
      {"licenses_allocated", [](R r) { return r.job().attempt ? FormatLicenses(r.job().attempt->allocation->licenses) : ""; }, 43},
      {"mail_type", [](R r) { return SplitList(r.spec().mail_type); }},
      {"mail_user", [](R r) { return r.spec().mail_user.empty() ? r.spec().owner.user : r.spec().mail_user; }},
      {"max_nodes", [](R r) { return N::Of(r.request().max_nodes); }},
      {"memory_per_cpu", [](R r) { return MemoryIf(r.job(), MemoryBasis::kPerCpu); }},
      {"memory_per_node", [](R r) { return MemoryIf(r.job(), MemoryBasis::kPerNode); }},
      {"memory_per_tres", [](R r) { return MemoryPerTres(*r.header, r.job()); }},
      {"minimum_cpus_per_node", [](R r) { return N::Of(MinCpusPerNode(r.job())); }},
      {"minimum_tmp_disk_per_node", [](R r) { return N::Of(r.request().tmp_disk.value()); }},
      {"name", [](R r) { return r.spec().name; }},
      {"nice", [](R r) { return r.job().nice; }},
      {"node_count", [](R r) { return N::Of(NodeCount(r.job())); }},
      {"nodes", [](R r) { return NodeList(r.job()); }},
      {"oversubscribe", [](R r) { return r.request().shares_cores; }, 40, 41},
      {"partition", [](R r) { return r.job().Partitions(); }},
      {"pre_sus_time", [](R r) { return N::Of(r.job().state == JobState::kSuspended ? r.job().Elapsed(r.header->now).count() : 0); }},
      {"preempt_time", [](R r) { return AttemptTime(r.job(), &Attempt::preempt_time); }},
      {"preemptable_time", [](R r) { return AttemptTime(r.job(), &Attempt::exempt_until); }},
      {"prefer", [](R r) { return r.request().prefer; }},
      {"priority", [](R r) { return N::Of(r.view->priority); }},
      {"priority_by_partition", [](R r) { return PrioritiesOf(*r.view); }, 42},
      {"profile", [](R) { return Words{"NOT_SET"}; }},
      {"qos", [](R r) { return r.spec().Qos(); }},
      {"requeue", [](R r) { return !r.spec().interactive && r.spec().requeue.value_or(r.header->requeue); }},
      {"required_nodes", [](R r) { return r.request().required_nodes; }},
      {"resize_time", [](R r) { return N::At(ResizeTime(r.job())); }},
      {"restart_cnt", [](R r) { return r.job().restarts; }},
      {"resv_name", [](R r) { return r.request().reservation; }},
      {"scheduled_nodes", [](R r) { return r.view->expected_nodes; }},
      {"shared", [](R r) { return JsonFlags({{"none", r.request().exclusive}, {"oversubscribe", r.request().shares_cores}, {"user", r.request().exclusive_user}, {"topo", r.request().exclusive_leaves}}); }},
      {"sockets_per_node", [](R r) { return N::IfGiven(r.request().sockets_per_node); }},
      {"standard_error", [](R r) { return ScriptStream(r.job(), Stream::kError); }},
      {"standard_input", [](R r) { return ScriptStream(r.job(), Stream::kInput); }},
      {"standard_output", [](R r) { return ScriptStream(r.job(), Stream::kOutput); }},
      {"stderr_expanded", [](R r) { return ScriptStream(r.job(), Stream::kError); }, 43},
      {"stdin_expanded", [](R r) { return ScriptStream(r.job(), Stream::kInput); }, 43},
      {"stdout_expanded", [](R r) { return ScriptStream(r.job(), Stream::kOutput); }, 43},
      {"start_time", [](R r) { return N::At(StartTime(*r.view)); }},
      {"state_description", [](R r) { return BareReason(r.view->reason) == r.view->reason ? Text() : r.view->reason; }},
      {"state_reason", [](R r) { return BareReason(r.view->reason); }},
      {"step_id.job_id", [](R r) { return N::Of(r.job().id.value()); }, 44},
      {"submit_line", [](R r) { return r.spec().submit_line; }, 44},
      {"submit_time", [](R r) { return N::At(r.job().submit_time); }},
      {"suspend_time", [](R r) { return AttemptTime(r.job(), &Attempt::suspend_time); }},
      {"tasks", [](R r) { return N::Of(TaskCount(r.job())); }},
      {"tasks_per_core", [](R r) { return N::Limit(r.request().tasks_per_core); }},
      {"tasks_per_node", [](R r) { return N::Of(r.request().tasks_per_node); }},
      {"tasks_per_socket", [](R r) { return N::Limit(r.request().tasks_per_socket); }},
      {"tasks_per_tres", [](R r) { return N::Of(r.request().tasks_per_gpu); }},
      {"threads_per_core", [](R r) { return N::IfGiven(r.request().threads_per_core); }},
      {"time_limit", [](R r) { return N::Minutes(r.job().time_limit); }},
      {"time_minimum", [](R r) { return N::Minutes(r.request().least_time); }},
      {"maximum_switch_wait_time", [](R r) { return r.request().switch_wait.value_or(Duration()).count(); }},
      {"minimum_switches", [](R r) { return r.request().switches; }, 40, 41},
      {"required_switches", [](R r) { return r.request().switches; }, 42},
      {"segment_size", [](R r) { return r.request().segment; }, 43},
      {"tres_alloc_str", [](R r) { return r.job().attempt ? ShowTres(HeldTres(r.job()), *r.header) : ""; }},
      {"tres_bind", [](R r) { return TresBinding(*r.header, r.job()); }},
      {"tres_per_job", [](R r) { return TresList(*r.header, "", r.request().gpus); }},
      {"tres_per_node", [](R r) { return TresPerNode(*r.header, r.job()); }},
      {"tres_per_socket", [](R r) { return TresList(*r.header, "", r.request().gpus_per_socket); }},
      {"tres_per_task", [](R r) { return TresPerTask(*r.header, r.job()); }},
      {"tres_req_str", [](R r) { return ShowTres(RequestedTres(r.job()), *r.header); }},
      {"user_id", [](R r) { return r.spec().owner.uid.value(); }},
      {"system_comment", [](R r) { return r.spec().system_comment; }},
      {"user_name", [](R r) { return r.spec().owner.user; }},
      {"wckey", [](R r) { return r.spec().wckey; }},
      {"burst_buffer burst_buffer_state cluster_features federation_origin federation_siblings_active federation_siblings_viable mcs_label network selinux_context tres_freq", Absent<Text>()},
      {"association_id", [](R r) { return r.spec().association_id; }},
      {"core_spec thread_spec sockets_per_board", Absent<int>()},
      {"cpu_frequency_minimum cpu_frequency_maximum cpu_frequency_governor delay_boot max_cpus tasks_per_board", Absent<N>()},
      {"reboot", [](R r) { return r.spec().reboots_nodes; }},
      {"power.flags", Absent<Words>()},
      {"show_flags", Absent<Words>(), 40, 41},
      {"step_id.sluid step_id.step_id", Absent<Text>(), 44},
      {"step_id.step_het_component", Absent<N>(), 44},
  });
  return kSchema;
}

const JsonSchema& JsonJobState::Schema() {
  using R = const JsonJobState&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonJobState>("job_state", {
      {"job_id", [](R r) { return r.job->Label(); }},
      {"state", [](R r) { return StateWords(*r.job); }},
  });
  return kSchema;
}

const JsonSchema& JsonStep::Schema() {
  using R = const JsonStep&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonStep>("step_info", {
      {"id", [](R r) { return absl::StrCat(r.row->job().id.value(), ".", r.row->step); }},
      {"array.job_id", [](R r) { return r.row->job().array_id.value(); }},
      {"array.task_id", [](R r) { return r.row->job().IsArray() ? r.row->job().array_tasks.front() : UINT32_MAX - 1; }},
      {"cluster", [](R r) { return r.row->header->name; }},
      {"container", [](R r) { return ContainerOf(*r.row); }},
      {"name", [](R r) { return r.row->name; }},
      {"nodes", [](R r) { return r.row->nodes; }},
      {"number_cpus", [](R r) { return r.row->tres.cpus; }},
      {"number_tasks", [](R r) { return r.row->tasks; }},
      {"partition", [](R r) { return r.row->job().Partitions(); }},
      {"state", [](R r) { return Words{r.row->state}; }},
      {"submit_line", [](R r) { return SubmitLineOf(*r.row); }},
      {"task.distribution", [](R r) { return LayoutOf(*r.row); }},
      {"time.limit", [](R r) { return JsonNumber::Minutes(StepTimeLimit(*r.row)); }},
      {"time.running", [](R r) { return JsonNumber::Of(r.row->elapsed.count()); }},
      {"time.start", [](R r) { return JsonNumber::At(r.row->start); }},
      {"tres.allocation", [](R r) { return ShowTres(r.row->tres, *r.row->header); }},
      {"tres.per.node", [](R r) { return TresPerNode(*r.row); }},
      {"tres.per.task", [](R r) { return TresPerTask(*r.row); }},
      {"user", [](R r) { return r.row->spec().owner.user; }},
      {"reserved_ports", [](R r) { return r.row->own_step == nullptr ? "" : r.row->own_step->ports.ToRanges(); }},
      {"container_id network srun.host tres.binding tres.frequency tres.per.cpu tres.per.memory tres.per.socket tres.per.step", Absent<Text>()},
      {"cpu.frequency.min cpu.frequency.max cpu.frequency.governor", Absent<JsonNumber>()},
      {"srun.pid", Absent<int>()},
  });
  return kSchema;
}
// clang-format on

std::vector<JsonJob> JsonJobsOf(const JobListing& listing, const ClusterView& cluster) {
  std::vector<JsonJob> jobs;
  jobs.reserve(listing.jobs.size());
  for (const JobView& view : listing.jobs) jobs.push_back({&view, &listing.header, &cluster});
  return jobs;
}

}  // namespace weft
