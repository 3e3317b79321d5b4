#include "cli/slurm/scontrol/show.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/format/job_text.h"
#include "cli/format/node_text.h"

namespace weft {
namespace {

using absl::StrCat;
using absl::StrFormat;

Text YesNo(bool yes) { return yes ? "YES" : "NO"; }
std::string OrUnlimited(int64_t limit) { return limit == 0 ? "UNLIMITED" : StrCat(limit); }
std::string When(Time time, Text otherwise = "Unknown") { return ShowTime(time, otherwise).text; }
std::string SizeOrZero(Mib size) { return size == Mib() ? "0" : FormatSize(size); }

void AddIfGiven(Record& record, Text key, Text value) {
  if (!value.empty()) record.push_back(StrCat(key, "=", value));
}

void AddIdentity(Record& record, const JobView& view, const ClusterHeader& header) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  std::string first = StrCat("JobId=", job.id.value());
  if (job.IsArray())
    absl::StrAppend(&first, " ArrayJobId=", job.array_id.value(), " ArrayTaskId=", ArrayTasks(job));
  if (job.array_throttle > 0) absl::StrAppend(&first, " ArrayTaskThrottle=", job.array_throttle);
  if (job.IsHet())
    absl::StrAppend(&first, " HetJobId=", spec.het.leader.value(),
                    " HetJobOffset=", spec.het.offset);
  // A reason stays one word, so that the line can be split at blanks.
  std::string reason = view.reason;
  std::ranges::replace(reason, ' ', '_');
  record = {
      StrCat(first, " JobName=", spec.name),
      StrFormat("UserId=%s(%d) GroupId=%s(%d) MCS_label=N/A", spec.owner.user,
                spec.owner.uid.value(), spec.owner.group, spec.owner.gid.value()),
      StrFormat("Priority=%d Nice=%d Account=%s QOS=%s%s", view.priority, job.nice,
                OrNull(spec.account), spec.Qos(), spec.wckey.empty() ? "" : " WCKey=" + spec.wckey),
      StrFormat("JobState=%s Reason=%s Dependency=%s", StateName(DisplayState(job)), reason,
                OrNull(job.dependencies.ToString())),
      StrFormat("Requeue=%d Restarts=%d BatchFlag=%d Reboot=%d ExitCode=%s",
                !spec.interactive && spec.requeue.value_or(header.requeue), job.restarts,
                !spec.interactive, spec.reboots_nodes, QueueExitCode(header, job)),
  };
  if (job.IsHet()) record.insert(record.begin() + 1, "HetJobIdSet=" + HetJobIds(job));
}

// The scheduler considers a waiting job after every change, and a started one no more.
std::string LastEvaluation(const Job& job, Time now) {
  return StrCat(" LastSchedEval=", When(job.attempt ? job.attempt->start_time : now),
                " Scheduler=", job.attempt && job.attempt->was_backfilled ? "Backfill" : "Main");
}

void AddTimes(Record& record, const JobView& view, const ClusterHeader& header) {
  const Job& job = view.job;
  const Time now = header.now;
  const Time suspended = job.state == JobState::kSuspended ? job.attempt->suspend_time : kNoTime;
  record.insert(
      record.end(),
      {
          StrFormat(
              "RunTime=%s TimeLimit=%s TimeMin=%s", FormatClock(job.Elapsed(now)),
              FormatClock(job.time_limit),
              job.request->least_time == Duration() ? "N/A" : FormatClock(job.request->least_time)),
          StrFormat("SubmitTime=%s EligibleTime=%s", When(job.submit_time),
                    When(EligibleTime(job))),
          StrFormat("StartTime=%s EndTime=%s Deadline=%s", When(StartTime(view)),
                    When(EndTime(view, now)), When(job.spec->deadline, "N/A")),
          StrFormat("SuspendTime=%s SecsPreSuspend=%d", When(suspended, "None"),
                    suspended == kNoTime ? 0 : job.Elapsed(now).count()),
      });
  if (header.interface().has_later_fields) record.back() += LastEvaluation(job, now);
  record.push_back("AccrueTime=" + When(job.accrue_time));
  if (job.attempt && job.attempt->preempt_time != kNoTime)
    record.push_back("PreemptTime=" + When(job.attempt->preempt_time));
  if (job.attempt && job.attempt->preempted_by != kNoJob)
    record.push_back(StrCat("PreemptedBy=", job.attempt->preempted_by.value()));
  if (view.expected_start != kNoTime)
    record.push_back(StrCat("StartEstimate=", view.start_is_reserved ? "Reserved"
                                              : view.start_is_rough  ? "Rough"
                                                                     : "Forecast"));
}

// Adds what the job holds on each node. Consecutive nodes that hold the same share a line.
void AddHoldings(Record& record, const Allocation& allocation) {
  const auto holding = [](const NodeAllocation& held) {
    return StrFormat("CPU_IDs=%s Mem=%d GRES=%s", held.cpus.ToRanges(), held.memory.value(),
                     ShowHeldGres(held.gres, nullptr));
  };
  std::vector<std::string> names;
  for (size_t i = 0; i < allocation.nodes.size(); ++i) {
    const NodeAllocation& held = allocation.nodes[i];
    names.push_back(held.node);
    if (i + 1 < allocation.nodes.size() && holding(allocation.nodes[i + 1]) == holding(held))
      continue;
    record.push_back(
        StrCat("  Nodes=", FoldHostList(std::exchange(names, {})), " ", holding(held)));
  }
}

void AddResources(Record& record, const JobView& view, const ClusterHeader& header, bool details) {
  const Job& job = view.job;
  const ResourceRequest& request = *job.request;
  const Tres tres = HeldTres(job);
  record.insert(
      record.end(),
      {
          StrFormat("Partition=%s AllocNode:Sid=%s:0", job.Partitions(), job.spec->submit_host),
          StrFormat("ReqNodeList=%s ExcNodeList=%s", OrNull(request.required_nodes),
                    OrNull(request.excluded_nodes)),
          StrCat("NodeList=", NodeList(job),
                 view.expected_nodes.empty() ? "" : " SchedNodeList=", view.expected_nodes),
      });
  AddIfGiven(record, "BatchFeatures", request.batch_features);
  if (job.attempt) record.push_back("BatchHost=" + job.attempt->allocation->nodes.front().node);
  record.insert(
      record.end(),
      {
          StrFormat("NumNodes=%d%s NumCPUs=%d NumTasks=%d CPUs/Task=%d ReqB:S:C:T=0:%d:%s:%s",
                    job.attempt ? tres.nodes : NodeCount(job),
                    !job.attempt && request.max_nodes > 0 ? StrCat("-", request.max_nodes) : "",
                    tres.cpus, TaskCount(job), std::max(request.cpus_per_task, 1U),
                    request.sockets_per_node, CountOrStar(request.cores_per_socket),
                    CountOrStar(request.threads_per_core)),
      });
  if (header.interface().shows_requested_tres) {
    record.push_back("ReqTRES=" + ShowTres(RequestedTres(job), header));
    record.push_back("AllocTRES=" + OrNull(job.attempt ? ShowTres(tres, header) : ""));
  } else {
    record.push_back("TRES=" + ShowTres(tres, header));
  }
  record.push_back(StrFormat("Socks/Node=%s NtasksPerN:B:S:C=%d:0:%s:%s CoreSpec=*",
                             CountOrStar(request.sockets_per_node), request.tasks_per_node,
                             CountOrStar(request.tasks_per_socket),
                             CountOrStar(request.tasks_per_core)));
  if (details && job.attempt) {
    const auto show = [](std::string* text, const ResourceCount& gres) {
      absl::StrAppend(text, ResourceName(gres.name, gres.type), ":", gres.count);
    };
    record.push_back("JOB_GRES=" + OrNull(absl::StrJoin(tres.gres, ",", show)));
    AddHoldings(record, *job.attempt->RemainingAllocation());
  }
  const MemoryRequest& memory = job.requested.memory;
  record.insert(
      record.end(),
      {
          StrFormat("MinCPUsNode=%d MinMemory%s=%s MinTmpDiskNode=%s", MinCpusPerNode(job),
                    memory.basis == MemoryBasis::kPerCpu ? "CPU" : "Node",
                    SizeOrZero(memory.basis == MemoryBasis::kPerGpu ? Mib() : memory.size),
                    SizeOrZero(request.tmp_disk)),
          StrCat("Features=", OrNull(request.constraint),
                 header.interface().has_later_fields ? " DelayBoot=00:00:00" : "",
                 request.prefer.empty() ? "" : " Prefer=", request.prefer),
          StrFormat("OverSubscribe=%s Contiguous=%d Licenses=%s Network=(null)", Sharing(job),
                    request.contiguous, OrNull(request.licenses)),
      });
}

std::string MemoryLimit(Text kind, const MemoryRequest& memory) {
  return StrCat(kind, "MemPer", memory.basis == MemoryBasis::kPerCpu ? "CPU=" : "Node=",
                OrUnlimited(memory.size.value()));
}

std::string OverTimeText(const std::optional<Duration>& limit) {
  if (!limit) return "NONE";
  return *limit >= kUnlimited ? "UNLIMITED"
                              : StrCat(std::chrono::ceil<std::chrono::minutes>(*limit).count());
}

// As in Slurm, the deny list is shown in place of an allow list of ALL.
std::string Admitted(Text what, const std::vector<std::string>& allowed,
                     const std::vector<std::string>& denied) {
  if (allowed.empty() && !denied.empty())
    return StrCat("Deny", what, "=", absl::StrJoin(denied, ","));
  return StrCat("Allow", what, "=", allowed.empty() ? "ALL" : absl::StrJoin(allowed, ","));
}

}  // namespace

Record JobRecord(const JobView& view, const ClusterHeader& header, bool details) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  const ResourceRequest& request = *job.request;
  Record record;
  AddIdentity(record, view, header);
  if (details) record.push_back("DerivedExitCode=" + DerivedExitCode(job));
  AddTimes(record, view, header);
  AddResources(record, view, header, details);
  AddIfGiven(record, "Reservation", request.reservation);
  record.push_back("Command=" + OrNull(spec.command));
  record.push_back("WorkDir=" + spec.work_dir);
  AddIfGiven(record, "AdminComment", spec.admin_comment);
  AddIfGiven(record, "SystemComment", spec.system_comment);
  AddIfGiven(record, "Comment", spec.comment);
  AddIfGiven(record, "Extra", spec.extra);
  if (spec.container) AddIfGiven(record, "Container", spec.container->Source());
  if (!spec.cron.empty()) record.push_back(StrCat("CronJob=Yes CrontabSpec=\"", spec.cron, "\""));
  if (spec.site_factor != 0) record.push_back(StrCat("SiteFactor=", spec.site_factor));
  if (!spec.interactive) {
    record.push_back("StdErr=" + StreamPath(job, Stream::kError));
    record.push_back("StdIn=" + StreamPath(job, Stream::kInput));
    record.push_back("StdOut=" + StreamPath(job, Stream::kOutput));
  }
  if (request.switches > 0)
    record.push_back(StrCat("Switches=", request.switches,
                            request.switch_wait ? "@" + FormatClock(*request.switch_wait) : ""));
  if (request.segment > 0) record.push_back(StrCat("SegmentSize=", request.segment));
  if (request.auto_resume) record.emplace_back("AutoResume=Yes");
  if (spec.stall_timeout > Duration())
    record.push_back("StallTimeout=" + FormatClock(spec.stall_timeout));
  AddIfGiven(record, "StallFile", spec.stall_file);
  if (job.recovery)
    record.push_back(StrCat("Interruptions=", job.recovery->count,
                            " TimeLost=", FormatClock(job.recovery->time_lost)));
  AddIfGiven(record, "CpusPerTres", CpusPerTres(header, job));
  AddIfGiven(record, "MemPerTres", MemoryPerTres(header, job));
  if (request.gres_binding != GresBinding::kPrefer)
    record.push_back(
        StrCat("GresEnforceBind=", request.gres_binding == GresBinding::kEnforce ? "Yes" : "No"));
  AddIfGiven(record, "TresBind", TresBinding(header, job));
  AddIfGiven(record, "TresPerJob", TresList(header, "", request.gpus));
  AddIfGiven(record, "TresPerNode", TresPerNode(header, job));
  AddIfGiven(record, "TresPerSocket", TresList(header, "", request.gpus_per_socket));
  AddIfGiven(record, "TresPerTask", TresPerTask(header, job));
  if (!spec.mail_type.empty())
    record.push_back(StrCat("MailUser=", spec.mail_user.empty() ? spec.owner.user : spec.mail_user,
                            " MailType=", spec.mail_type));
  for (const std::string& warning : spec.warnings) record.push_back("Warning=" + warning);
  return record;
}

Record NodeRecord(const ClusterView& cluster, NodeIndex index, bool details) {
  const NodeView& view = cluster.nodes[index];
  const Node& node = view.node;
  const NodeVitals& vitals = view.vitals;
  const bool has_later = cluster.header.interface().has_later_fields;
  Record record = {
      StrFormat("NodeName=%s%s CoresPerSocket=%d", node.name,
                vitals.architecture.empty() ? "" : " Arch=" + vitals.architecture,
                node.cores_per_socket),
      StrFormat("CPUAlloc=%d CPUEfctv=%d CPUTot=%d CPULoad=%s", view.used_cpus,
                node.EffectiveCpus(), node.cpus, ShowLoad(vitals.load)),
      "AvailableFeatures=" + OrNull(absl::StrJoin(node.AvailableFeatures(), ",")),
      "ActiveFeatures=" + OrNull(absl::StrJoin(node.features, ",")),
      "Gres=" + ShowGres(node),
  };
  for (const Device& device : details ? node.devices : std::vector<Device>())
    record.push_back(StrCat("Device=", device.gres, ":", device.number, " Files=",
                            OrNull(absl::StrJoin(device.files, ",")), " UUID=", OrNull(device.uuid),
                            " Cores=", OrNull(device.cores.ToRanges())));
  if (details) record.push_back("GresUsed=" + OrNull(ShowHeldGres(view.used_gres, &node)));
  record.push_back(StrFormat(
      "NodeAddr=%s NodeHostName=%s%s", view.address.empty() ? node.name : view.address,
      node.HostName(), vitals.agent_version.empty() ? "" : " Version=" + vitals.agent_version));
  AddIfGiven(record, "OS", vitals.operating_system);
  record.insert(
      record.end(),
      {
          StrFormat("RealMemory=%d AllocMem=%d FreeMem=%s Sockets=%d Boards=1", node.memory.value(),
                    view.used_memory.value(),
                    vitals.free_memory ? StrCat(vitals.free_memory->value()) : "N/A", node.sockets),
          StrFormat(
              "State=%s ThreadsPerCore=%d TmpDisk=%d Weight=%d Owner=%s MCS_label=N/A",
              ShowNodeFlags(view), node.threads_per_core, node.tmp_disk.value(), node.weight,
              view.owner.empty() ? "N/A" : StrFormat("%s(%d)", view.owner, view.owner_uid.value())),
          "Partitions=" + absl::StrJoin(PartitionsOf(cluster, index), ",",
                                        [](std::string* out, const Partition* each) {
                                          out->append(each->name);
                                        }),
          StrCat("BootTime=", When(vitals.boot_time, "None"),
                 " SlurmdStartTime=", When(vitals.agent_start_time, "None")),
          StrCat("LastBusyTime=", When(view.last_busy),
                 has_later ? " ResumeAfterTime=" + When(view.status.resume_at, "None") : ""),
          "CfgTRES=" + ShowTres(ConfiguredTres(cluster, index), cluster.header),
          "AllocTRES=" + ShowTres(UsedTres(view), cluster.header),
      });
  if (!node.system_cpus.empty())
    record.push_back(StrCat("CoreSpecCount=", node.system_cpus.size() / node.CpusPerCore(),
                            " CPUSpecList=", node.system_cpus.ToRanges()));
  AddIfGiven(record, "CpuBind", node.cpu_binding);
  if (node.reserved_memory > Mib())
    record.push_back(StrCat("MemSpecLimit=", node.reserved_memory.value()));
  const NodeStatus& status = view.status;
  AddIfGiven(
      record, "Reason",
      NodeReason(view) +
          (status.reason.empty() ? "" : StrFormat(" [%s@%s]", status.set_by, When(status.set_at))));
  if (status.next_state)
    record.emplace_back(status.next_state == NodeState::kDown ? "NextState=DOWN"
                                                              : "NextState=RESUME");
  if (status.resume_at != kNoTime && !has_later)
    record.push_back("ResumeAfterTime=" + When(status.resume_at));
  AddIfGiven(record, "Comment", status.comment);
  AddIfGiven(record, "Extra", status.extra);
  if (status.IsInstance())
    record.push_back(StrCat("InstanceId=", OrNull(status.instance_id),
                            " InstanceType=", OrNull(status.instance_type)));
  for (const std::string& gap : view.unenforced) record.push_back("Unenforced=" + gap);
  return record;
}

Record PartitionRecord(const ClusterView& cluster, const Partition& partition) {
  const std::vector<const NodeView*> nodes = NodesOf(cluster, partition);
  const JobDefaults& defaults = partition.defaults;
  const Tres tres = ConfiguredTres(cluster, partition);
  const int64_t all_cpus = CountByState(nodes, true).back();
  const bool has_later_fields = cluster.header.interface().has_later_fields;
  const std::string socket_caps = absl::StrJoin(partition.max_cpus_per_socket, ",");
  Record record = {
      "PartitionName=" + partition.name,
      StrFormat("AllowGroups=%s %s %s",
                partition.allow_groups.empty() ? "ALL" : absl::StrJoin(partition.allow_groups, ","),
                Admitted("Accounts", partition.allow_accounts, partition.deny_accounts),
                Admitted("Qos", partition.allow_qos, partition.deny_qos)),
      StrFormat("AllocNodes=%s%s Default=%s QoS=%s",
                partition.submit_hosts.empty() ? "ALL" : FoldHostList(partition.submit_hosts),
                partition.alternate.empty() ? "" : " Alternate=" + partition.alternate,
                YesNo(partition.is_default), OrNotApplicable(partition.qos)),
      StrFormat("DefaultTime=%s DisableRootJobs=%s ExclusiveUser=%s%s GraceTime=%d Hidden=%s",
                partition.default_time == Duration() ? "NONE" : FormatClock(partition.default_time),
                YesNo(partition.no_root_jobs), YesNo(partition.exclusive_user),
                has_later_fields || partition.exclusive_leaves
                    ? StrCat(" ExclusiveTopo=", YesNo(partition.exclusive_leaves))
                    : "",
                partition.grace_time.count(), YesNo(partition.hidden)),
      StrFormat("MaxNodes=%s MaxTime=%s MinNodes=%d LLN=%s MaxCPUsPerNode=%s%s",
                OrUnlimited(partition.max_nodes), FormatClock(partition.max_time),
                partition.min_nodes, YesNo(partition.least_loaded),
                OrUnlimited(partition.max_cpus_per_node),
                has_later_fields
                    ? " MaxCPUsPerSocket=" + (socket_caps.empty() ? "UNLIMITED" : socket_caps)
                    : ""),
      "Nodes=" + OrNull(HostListOf(nodes)),
      StrFormat("PriorityJobFactor=%d PriorityTier=%d RootOnly=%s ReqResv=%s OverSubscribe=%s",
                partition.priority_factor, partition.priority_tier, YesNo(partition.root_only),
                YesNo(partition.requires_reservation), ShowSharing(partition)),
      StrCat("OverTimeLimit=", OverTimeText(partition.over_time_limit),
             " PreemptMode=", PreemptModeName(partition.preempt_mode.value_or(PreemptMode::kOff))),
      StrFormat("State=%s TotalCPUs=%d TotalNodes=%d SelectTypeParameters=NONE",
                PartitionStateName(partition.state), all_cpus, tres.nodes),
      "JobDefaults=" + OrNull(ShowGpuDefaults(partition)),
      StrCat(MemoryLimit("Def", defaults.memory), " ", MemoryLimit("Max", defaults.max_memory)),
      "TRES=" + ShowTres(tres, cluster.header),
  };
  AddIfGiven(record, "CpuBind", partition.cpu_binding);
  AddIfGiven(record, "NodeSets", absl::StrJoin(partition.node_sets, ","));
  AddIfGiven(record, "TRESBillingWeights", partition.billing_text);
  if (!has_later_fields) AddIfGiven(record, "MaxCPUsPerSocket", socket_caps);
  AddIfGiven(record, "RequireGres", absl::StrJoin(partition.required_gres, ","));
  AddIfGiven(record, "DenyGres", absl::StrJoin(partition.denied_gres, ","));
  return record;
}

Record StepRecord(const UsageRow& step) {
  Record record = {
      StrFormat("StepId=%s.%s UserId=%d StartTime=%s TimeLimit=%s", step.job().Label(), step.step,
                step.spec().owner.uid.value(), When(step.start), FormatClock(StepTimeLimit(step))),
      StrFormat("State=%s Partition=%s NodeList=%s", step.state, step.job().Partitions(),
                step.nodes),
      StrFormat("Nodes=%d CPUs=%d Tasks=%d Name=%s Network=(null)", step.tres.nodes, step.tres.cpus,
                step.tasks, step.name),
      "TRES=" + ShowTres(step.tres, *step.header)};
  if (step.own_step == nullptr) return record;
  AddIfGiven(record, "ResvPorts", step.own_step->ports.ToRanges());
  AddIfGiven(record, "Dist", step.own_step->layout);
  AddIfGiven(record, "TresPerNode", TresPerNode(step));
  AddIfGiven(record, "TresPerTask", TresPerTask(step));
  if (step.own_step->container) AddIfGiven(record, "Container", step.own_step->container->Source());
  return record;
}

Record LicenseRecord(const LicenseView& license) {
  return {"LicenseName=" + license.name,
          StrFormat(" Total=%d Used=%d Free=%d Reserved=%d Remote=%s", license.total, license.used,
                    license.total - license.used, license.reserved,
                    absl::StrContains(license.name, '@') ? "yes" : "no")};
}

void PrintRecord(const Record& record, bool one_line) {
  const auto escape = [](std::string* text, const std::string& line) { *text += Printable(line); };
  PrintLine(absl::StrJoin(record, one_line ? " " : "\n   ", escape), one_line ? "" : "\n");
}

}  // namespace weft
