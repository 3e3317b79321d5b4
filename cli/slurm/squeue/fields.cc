#include "cli/slurm/squeue/fields.h"

#include <array>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/format/job_text.h"

namespace weft {
namespace {

using R = const QueueRow&;

Cell Span(Duration duration) {
  return {duration >= kUnlimited ? "UNLIMITED" : FormatCompact(duration), duration.count()};
}

Cell TimeLeft(R r) {
  const Duration limit = r.job().time_limit;
  return Span(limit >= kUnlimited ? limit : limit - r.job().Elapsed(r.header.now));
}

Cell Size(R r, Mib size) {
  if (size == Mib()) return 0;
  return {r.convert_sizes ? FormatSize(size) : absl::StrCat(size.value(), "M"), size.value()};
}

Cell NodesOrReason(R r) {
  const JobState state = r.job().state;
  const bool placed = HoldsNodes(state) || (r.job().attempt && r.view.reason == "None");
  return placed ? HeldNodeList(r.job()) : absl::StrCat("(", r.view.reason, ")");
}

Cell Geometry(R r) {
  return absl::StrCat(CountOrStar(r.request().sockets_per_node), ":",
                      CountOrStar(r.request().cores_per_socket), ":",
                      CountOrStar(r.request().threads_per_core));
}

// squeue shows how a job ended as wait(2) reports it, where the other commands show "CODE:SIGNAL".
Cell WaitStatus(const std::string& exit_code) {
  const std::pair<Text, Text> parts = absl::StrSplit(exit_code, ':');
  return (ParseCount(parts.first).value_or(0) << 8U) | ParseCount(parts.second).value_or(0);
}

Cell IfGiven(uint32_t count) { return count > 0 ? Cell(count) : "N/A"; }
Cell ShownExitCode(R r, const std::string& code) {
  return r.header.interface().has_later_fields ? Cell(code) : WaitStatus(code);
}

Cell Zero(R /*r*/) { return 0; }
Cell Null(R /*r*/) { return "(null)"; }
Cell NotFederated(R /*r*/) { return "NA"; }

constexpr auto kJobFields = std::to_array<Field<QueueRow>>({
    {{'a', "Account", "ACCOUNT"}, [](R r) -> Cell { return OrNull(r.spec().account); }},
    {{'b', "tres-per-node Gres", "TRES_PER_NODE"}, [](R r) -> Cell { return OrNotApplicable(TresPerNode(r.header, r.job())); }},
    {{'c', "MinCpus", "MIN_CPUS"}, [](R r) -> Cell { return MinCpusPerNode(r.job()); }},
    {{'d', "MinTmpDisk", "MIN_TMP_DISK"}, [](R r) { return Size(r, r.request().tmp_disk); }},
    {{'e', "EndTime", "END_TIME"}, [](R r) { return ShowTime(EndTime(r.view, r.header.now), r.job().attempt ? "NONE" : "N/A"); }},
    {{'f', "Feature", "FEATURES"}, [](R r) -> Cell { return OrNull(r.request().constraint); }},
    {{'g', "GroupName", "GROUP"}, [](R r) -> Cell { return r.spec().owner.group; }},
    {{'h', "OverSubscribe Shared", "OVER_SUBSCRIBE"}, [](R r) -> Cell { return Sharing(r.job()); }},
    {{'i', "JobArrayID", "JOBID"}, [](R r) { return Cell(r.one_task && r.job().IsArray() ? JobRef{r.job().SubmissionId(), r.job().array_tasks}.ToString() : ShownLabel(r.job()), JobRank(r.job())); }},
    {{'j', "Name", "NAME"}, [](R r) -> Cell { return r.spec().name; }},
    {{'k', "Comment", "COMMENT"}, [](R r) -> Cell { return OrNull(r.spec().comment); }},
    {{'l', "TimeLimit", "TIME_LIMIT"}, [](R r) { return Span(r.job().time_limit); }},
    {{'m', "MinMemory", "MIN_MEMORY"}, [](R r) { return Size(r, r.job().requested.memory.size); }},
    {{'n', "ReqNodes", "REQ_NODES"}, [](R r) -> Cell { return r.request().required_nodes; }},
    {{'o', "Command", "COMMAND"}, [](R r) -> Cell { return OrNull(r.spec().command); }},
    {{'p', "Priority", "PRIORITY"}, [](R r) { return Cell(absl::StrFormat("%.14f", r.view.priority / double{UINT32_MAX}), r.view.priority); }},
    {{'q', "QOS", "QOS"}, [](R r) -> Cell { return r.spec().Qos(); }},
    {{'r', "Reason", "REASON"}, [](R r) -> Cell { return r.view.reason; }},
    {{'t', "StateCompact", "ST"}, [](R r) -> Cell { return StateCode(DisplayState(r.job())); }},
    {{'u', "UserName", "USER"}, [](R r) -> Cell { return r.spec().owner.user; }},
    {{'v', "Reservation", "RESERVATION"}, [](R r) -> Cell { return OrNull(r.request().reservation); }},
    {{'w', "WCKey", "WCKEY"}, [](R r) -> Cell { return OrNull(r.spec().wckey); }},
    {{'x', "ExcNodes", "EXC_NODES"}, [](R r) -> Cell { return r.request().excluded_nodes; }},
    {{'y', "Nice", "NICE"}, [](R r) -> Cell { return r.job().nice; }},
    {{'z', "SCT", "S:C:T"}, Geometry},
    {{'A', "JobID", "JOBID"}, [](R r) -> Cell { return r.job().id.value(); }},
    {{'B', "BatchHost", "EXEC_HOST"}, [](R r) -> Cell { return r.job().attempt ? r.job().attempt->allocation->nodes.front().node : "n/a"; }},
    {{'C', "NumCPUs", "CPUS"}, [](R r) -> Cell { return r.job().attempt ? r.job().attempt->RemainingAllocation()->Cpus() : r.job().requested.cpus; }},
    {{'D', "NumNodes", "NODES"}, [](R r) -> Cell { return NodeCount(r.job()); }},
    {{'E', "Dependency", "DEPENDENCY"}, [](R r) -> Cell { return OrNull(r.job().dependencies.ToString()); }},
    {{'F', "ArrayJobID", "ARRAY_JOB_ID"}, [](R r) -> Cell { return r.job().SubmissionId().value(); }},
    {{'G', "GroupID", "GROUP"}, [](R r) -> Cell { return r.spec().owner.gid.value(); }},
    {{'H', "Sockets", "SOCKETS_PER_NODE"}, [](R r) -> Cell { return CountOrStar(r.request().sockets_per_node); }},
    {{'I', "Cores", "CORES_PER_SOCKET"}, [](R r) -> Cell { return CountOrStar(r.request().cores_per_socket); }},
    {{'J', "Threads", "THREADS_PER_CORE"}, [](R r) -> Cell { return CountOrStar(r.request().threads_per_core); }},
    {{'K', "ArrayTaskID", "ARRAY_TASK_ID"}, [](R r) { return Cell(OrNotApplicable(r.one_task ? r.job().array_tasks.ToString() : ArrayTasks(r.job())), r.job().IsArray() ? r.job().array_tasks.front() : 0); }},
    {{'L', "TimeLeft", "TIME_LEFT"}, TimeLeft},
    {{'M', "TimeUsed", "TIME"}, [](R r) { return Span(r.job().Elapsed(r.header.now)); }},
    {{'N', "NodeList", "NODELIST"}, [](R r) -> Cell { return HeldNodeList(r.job()); }},
    {{'O', "Contiguous", "CONTIGUOUS"}, [](R r) -> Cell { return r.request().contiguous ? 1 : 0; }},
    {{'P', "Partition", "PARTITION"}, [](R r) -> Cell { return r.job().Partitions(); }},
    {{'Q', "PriorityLong", "PRIORITY"}, [](R r) -> Cell { return r.view.priority; }},
    {{'R', "ReasonList", "NODELIST(REASON)"}, NodesOrReason},
    {{'S', "StartTime", "START_TIME"}, [](R r) { return ShowTime(StartTime(r.view), "N/A"); }},
    {{'T', "State", "STATE"}, [](R r) -> Cell { return StateName(DisplayState(r.job())); }},
    {{'U', "UserID", "UID"}, [](R r) -> Cell { return r.spec().owner.uid.value(); }},
    {{'V', "SubmitTime", "SUBMIT_TIME"}, [](R r) { return ShowTime(r.job().submit_time, "N/A"); }},
    {{'W', "Licenses", "LICENSES"}, [](R r) -> Cell { return OrNull(r.request().licenses); }},
    {{'X', "CoreSpec", "CORE_SPEC"}, [](R) -> Cell { return "N/A"; }},
    {{'Y', "SchedNodes", "SCHEDNODES"}, [](R r) -> Cell { return OrNull(r.view.expected_nodes); }},
    {{'Z', "WorkDir", "WORK_DIR"}, [](R r) -> Cell { return r.spec().work_dir; }},
    {{0, "AccrueTime", "ACCRUE_TIME"}, [](R r) { return ShowTime(r.job().accrue_time, "N/A"); }},
    {{0, "admin_comment AdminComment", "ADMIN_COMMENT"}, [](R r) -> Cell { return OrNull(r.spec().admin_comment); }},
    {{0, "AllocNodes", "ALLOC_NODES"}, [](R r) -> Cell { return r.spec().submit_host; }},
    {{0, "BatchFlag", "BATCH_FLAG"}, [](R r) -> Cell { return r.spec().interactive ? 0 : 1; }},
    {{0, "Cluster", "CLUSTER"}, [](R r) -> Cell { return r.header.name; }},
    {{0, "cpus-per-task CPUsPerTask", "CPUS_PER_TASK"}, [](R r) -> Cell { return std::max(r.request().cpus_per_task, 1U); }},
    {{0, "cpus-per-tres", "CPUS_PER_TRES"}, [](R r) -> Cell { return OrNotApplicable(CpusPerTres(r.header, r.job())); }},
    {{0, "Deadline", "DEADLINE"}, [](R r) { return ShowTime(r.spec().deadline, "N/A"); }},
    {{0, "DerivedEC", "DERIVED_EC"}, [](R r) { return ShownExitCode(r, DerivedExitCode(r.job())); }},
    {{0, "EligibleTime", "ELIGIBLE_TIME"}, [](R r) { return ShowTime(EligibleTime(r.job()), "N/A"); }},
    {{0, "exit_code", "EXIT_CODE"}, [](R r) { return ShownExitCode(r, QueueExitCode(r.header, r.job())); }},
    {{0, "HetJobID", "HET_JOB_ID"}, [](R r) { return IfGiven(r.spec().het.leader.value()); }},
    {{0, "HetJobIDSet", "HET_JOB_ID_SET"}, [](R r) -> Cell { return OrNotApplicable(HetJobIds(r.job())); }},
    {{0, "HetJobOffset", "HET_JOB_OFFSET"}, [](R r) { return r.job().IsHet() ? Cell(r.spec().het.offset) : "N/A"; }},
    {{0, "MaxNodes", "MAX_NODES"}, [](R r) -> Cell { return r.job().attempt ? r.job().attempt->allocation->nodes.size() : std::max(r.request().max_nodes, r.job().requested.nodes); }},
    {{0, "mem-per-tres", "MEM_PER_TRES"}, [](R r) -> Cell { return OrNotApplicable(MemoryPerTres(r.header, r.job())); }},
    {{0, "NTPerCore", "NTASKS_PER_CORE"}, [](R r) { return IfGiven(r.request().tasks_per_core); }},
    {{0, "NTPerNode", "NTASKS_PER_NODE"}, [](R r) -> Cell { return r.request().tasks_per_node; }},
    {{0, "NTPerSocket", "NTASKS_PER_SOCKET"}, [](R r) { return IfGiven(r.request().tasks_per_socket); }},
    {{0, "NumTasks", "TASKS"}, [](R r) -> Cell { return TaskCount(r.job()); }},
    {{0, "PendingTime", "PENDING_TIME"}, [](R r) -> Cell { return ((r.job().attempt ? r.job().attempt->start_time : r.header.now) - r.job().submit_time).count(); }},
    {{0, "PreemptTime", "PREEMPT_TIME"}, [](R r) { return ShowTime(r.job().attempt ? r.job().attempt->preempt_time : kNoTime, "N/A"); }},
    {{0, "Prefer", "PREFER"}, [](R r) -> Cell { return OrNull(r.request().prefer); }},
    {{0, "Requeue", "REQUEUE"}, [](R r) -> Cell { return r.spec().requeue.value_or(r.header.requeue) ? 1 : 0; }},
    {{0, "RestartCnt", "RESTART_COUNT"}, [](R r) -> Cell { return r.job().restarts; }},
    {{0, "StdErr", "STDERR"}, [](R r) -> Cell { return StreamPath(r.job(), Stream::kError); }},
    {{0, "StdIn", "STDIN"}, [](R r) -> Cell { return StreamPath(r.job(), Stream::kInput); }},
    {{0, "StdOut", "STDOUT"}, [](R r) -> Cell { return StreamPath(r.job(), Stream::kOutput); }},
    {{0, "tres-alloc tres", "TRES_ALLOC"}, [](R r) -> Cell { return ShowTres(HeldTres(r.job()), r.header); }},
    {{0, "tres-bind", "TRES_BIND"}, [](R r) -> Cell { return OrNotApplicable(TresBinding(r.header, r.job())); }},
    {{0, "tres-per-job", "TRES_PER_JOB"}, [](R r) -> Cell { return OrNotApplicable(TresList(r.header, "", r.request().gpus)); }},
    {{0, "tres-per-socket", "TRES_PER_SOCKET"}, [](R r) -> Cell { return OrNotApplicable(TresList(r.header, "", r.request().gpus_per_socket)); }},
    {{0, "tres-per-task", "TRES_PER_TASK"}, [](R r) -> Cell { return OrNotApplicable(TresPerTask(r.header, r.job())); }},
    {{0, "Container", "CONTAINER"}, [](R r) -> Cell { return OrNull(r.spec().container ? r.spec().container->Source() : ""); }},
    {{0, "ContainerID", "CONTAINERID"}, [](R r) -> Cell { return OrNull(r.spec().container ? r.spec().container->name : ""); }},
    {{0, "LastSchedEval", "LAST_SCHED_EVAL"}, [](R r) { return ShowTime(r.job().attempt ? r.job().attempt->start_time : r.header.now, "N/A"); }},
    {{0, "MaxCPUs", "MAX_CPUS"}, [](R r) -> Cell { return HeldTres(r.job()).cpus; }},
    {{0, "MinTime", "TIME_MIN"}, [](R r) { return Span(r.request().least_time); }},
    {{0, "ResizeTime", "RESIZE_TIME"}, [](R r) { return ShowTime(ResizeTime(r.job()), "N/A"); }},
    // What Weft does not have shows as it does in Slurm for a job that does not use it.
    {{0, "AllocSID", "ALLOC_SID"}, Zero},
    {{0, "AssocID", "ASSOC_ID"}, [](R r) -> Cell { return r.job().spec->association_id; }},
    {{0, "BoardsPerNode", "BOARDS_PER_NODE"}, Zero},
    {{0, "BurstBuffer", "BURST_BUFFER"}, Null},
    {{0, "BurstBufferState", "BURST_BUFFER_STATE"}, Null},
    {{0, "ClusterFeature", "CLUSTER_FEATURES"}, Null},
    {{0, "DelayBoot", "DELAY_BOOT"}, [](R) { return Span({}); }},
    {{0, "MCSLabel", "MCSLABEL"}, Null},
    {{0, "Network", "NETWORK"}, Null},
    {{0, "NTPerBoard", "NTASKS_PER_BOARD"}, Zero},
    {{0, "Origin", "ORIGIN"}, NotFederated},
    {{0, "OriginRaw", "ORIGIN_RAW"}, NotFederated},
    {{0, "Profile", "PROFILE"}, [](R) -> Cell { return "NotSet"; }},
    {{0, "Reboot", "REBOOT"}, [](R r) -> Cell { return r.spec().reboots_nodes ? 1 : 0; }},
    {{0, "ReqSwitch", "REQ_SWITCH"}, Zero},
    {{0, "SiblingsActive", "ACTIVE_SIBLINGS"}, NotFederated},
    {{0, "SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW"}, NotFederated},
    {{0, "SiblingsViable", "VIABLE_SIBLINGS"}, NotFederated},
    {{0, "SiblingsViableRaw", "VIABLE_SIBLINGS_RAW"}, NotFederated},
    {{0, "SPerBoard", "SOCKETS_PER_BOARD"}, Zero},
    {{0, "system_comment", "SYSTEM_COMMENT"}, [](R r) -> Cell { return OrNull(r.job().spec->system_comment); }},
    {{0, "tres-freq", "TRES_FREQ"}, [](R) -> Cell { return "N/A"; }},
    {{0, "Wait4Switch", "WAIT4SWITCH"}, [](R) { return Span({}); }},
});

}  // namespace

std::span<const Field<QueueRow>> QueueFields() { return kJobFields; }

}  // namespace weft
