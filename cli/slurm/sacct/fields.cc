#include "cli/slurm/sacct/fields.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/format/job_text.h"
#include "cli/slurm/sacct/task_figures.h"
#include "model/attempt_key.h"

namespace weft {
namespace {

using R = const UsageRow&;

using enum TaskMeasure;
using enum Figure;
using enum Detail;

std::string ShowSize(R r, Mib size) {
  return r.unit == 0 ? FormatSize(size) : ShowBytes(r, size.bytes());
}

std::string SortedTres(R r, const Tres& tres) {
  std::vector<std::string> items =
      ListTres(tres, *r.header, [&r](Mib size) { return ShowSize(r, size); });
  std::ranges::sort(items, {},
                    [](const std::string& item) { return Text(item).substr(0, item.find('=')); });
  return absl::StrJoin(items, ",");
}

// A time under an hour is shown with milliseconds.
std::string CpuTime(int64_t micros) {
  const int64_t millis = micros / 1000;
  if (millis == 0 || millis >= 3'600'000) return FormatClock(Duration(millis / 1000));
  return absl::StrFormat("%02d:%02d.%03d", millis / 60'000, millis / 1000 % 60, millis % 1000);
}

int64_t TotalCpu(R r) { return r.usage.user_cpu_micros + r.usage.system_cpu_micros; }

Cell OfJob(R r, Cell cell) { return r.step.empty() ? std::move(cell) : ""; }
Cell OfStep(R r, Cell cell) { return r.step.empty() ? "" : std::move(cell); }
Cell Measured(R r, Cell cell) { return !r.measured ? "" : OfStep(r, std::move(cell)); }
Cell Id(R r, Text job) { return absl::StrCat(job, r.step.empty() ? "" : ".", r.step); }
Cell Cpus(R r) { return r.tres.cpus; }
bool IsByTask(R r) {
  return r.header->interface().measures_memory_by_task && r.tasks > 1 && !r.usage.tasks.empty();
}

Cell Peak(R r) {
  return IsByTask(r) ? Cell(ShowFigure(r, kResidentBytes, kMost, kValue))
                     : Measured(r, ShowBytes(r, r.usage.peak_memory_bytes));
}

Cell MeanMemory(R r) {
  if (IsByTask(r) && !r.current_memory_bytes) return ShowFigure(r, kResidentBytes, kMean, kValue);
  return Measured(
      r, ShowBytes(r, r.current_memory_bytes.value_or(r.usage.peak_memory_bytes * r.tres.nodes) /
                          std::max(r.tasks, 1U)));
}

// For what Weft neither measures nor numbers.
Cell Blank(R /*r*/) { return ""; }
Cell Unknown(R /*r*/) { return "Unknown"; }

template <TaskMeasure kMeasure, Figure kFigure, Detail kDetail = kValue>
Cell OfTasks(R r) {
  return ShowFigure(r, kMeasure, kFigure, kDetail);
}

template <Figure kFigure, Detail kDetail = kValue>
Cell TakenIn(R r) {
  return ShowFigures(r, TresTakenIn(), kFigure, kDetail);
}

template <Figure kFigure, Detail kDetail = kValue>
Cell Written(R r) {
  return ShowFigures(r, TresWritten(), kFigure, kDetail);
}

template <Stream kStream>
Cell PathOf(R r) {
  return OfJob(r,
               r.expands_patterns ? StreamPath(r.job(), kStream) : StreamPattern(r.job(), kStream));
}

Cell SchedulingFlags(R r) {
  if (!r.job().attempt) return "";
  return OfJob(r, r.job().attempt->was_backfilled ? "SchedBackfill,StartReceived"
                                                  : "SchedMain,StartReceived");
}

// GPUs are sampled for the job, not for its steps.
Cell MeanTakenIn(R r) {
  if (!r.step.empty()) return TakenIn<kMean>(r);
  const GpuUse all = SumUp(r.usage.gpus);
  std::vector<std::string> items;
  if (all.total_memory_bytes > 0)
    items.push_back("gres/gpumem=" + ShowSize(r, Mib(all.peak_memory_bytes / Mib(1).bytes())));
  if (all.samples > 0)
    items.push_back(absl::StrCat("gres/gpuutil=", all.percent_sum / all.samples));
  return absl::StrJoin(items, ",");
}

// DBIndex as Slurm writes such numbers: an "s", and 13 digits of Crockford's base 32.
Cell Sluid(R r) {
  constexpr Text kDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  auto key = static_cast<uint64_t>(AttemptKey(r.job().id, r.job().restarts));
  std::string text(14, 's');
  for (size_t i = text.size() - 1; i > 0; --i, key /= kDigits.size())
    text[i] = kDigits[key % kDigits.size()];
  return text;
}

constexpr auto kSacctFields = std::to_array<Field<UsageRow>>({
    {{0, "Account", "Account", 10}, [](R r) -> Cell { return r.spec().account; }},
    {{0, "AllocCPUS", "AllocCPUS", 10}, Cpus},
    {{0, "AllocNodes", "AllocNodes", 10}, [](R r) -> Cell { return r.job().attempt ? r.tres.nodes : 0; }},
    {{0, "AllocTRES", "AllocTRES", 10}, [](R r) -> Cell { return r.job().attempt ? SortedTres(r, r.tres) : ""; }},
    {{0, "AveCPU", "AveCPU", 10}, [](R r) { return Measured(r, FormatClock(Duration(TotalCpu(r) / 1'000'000 / std::max(r.tasks, 1U)))); }},
    {{0, "AveRSS", "AveRSS", 10}, MeanMemory},
    {{0, "Cluster", "Cluster", 10}, [](R r) -> Cell { return r.header->name; }},
    {{0, "Comment", "Comment", 14}, [](R r) { return OfJob(r, r.spec().comment); }},
    {{0, "Constraints", "Constraints", 19}, [](R r) { return OfJob(r, r.job().request->constraint); }},
    {{0, "CPUTime", "CPUTime", 10}, [](R r) -> Cell { return FormatClock(r.elapsed * r.tres.cpus); }},
    {{0, "CPUTimeRAW", "CPUTimeRAW", 10}, [](R r) -> Cell { return r.elapsed.count() * r.tres.cpus; }},
    {{0, "DerivedExitCode", "DerivedExitCode", 15}, [](R r) { return OfJob(r, DerivedExitCode(r.job())); }},
    {{0, "Elapsed", "Elapsed", 10}, [](R r) -> Cell { return FormatClock(r.elapsed); }},
    {{0, "ElapsedRaw", "ElapsedRaw", 10}, [](R r) -> Cell { return r.elapsed.count(); }},
    {{0, "Eligible", "Eligible", 19}, [](R r) { return ShowTime(r.step.empty() ? EligibleTime(r.job()) : r.start, "Unknown"); }},
    {{0, "End", "End", 19}, [](R r) { return ShowTime(r.end, "Unknown"); }},
    {{0, "ExitCode", "ExitCode", 8}, [](R r) -> Cell { return r.exit_code; }},
    {{0, "GID", "GID", 6}, [](R r) { return OfJob(r, r.spec().owner.gid.value()); }},
    {{0, "Group", "Group", 9}, [](R r) { return OfJob(r, r.spec().owner.group); }},
    {{0, "JobID", "JobID", -12}, [](R r) {
const Job& job = r.job();
return Id(r, r.is_one_task ? JobRef{job.array_id, job.array_tasks}.ToString() : job.Label()); }},
    {{0, "JobIDRaw", "JobIDRaw", -12}, [](R r) { return Id(r, absl::StrCat(r.job().id.value())); }},
    {{0, "JobName", "JobName", 10}, [](R r) -> Cell { return r.name; }},
    {{0, "MaxRSS", "MaxRSS", 10}, Peak},
    {{0, "NCPUS", "NCPUS", 10}, Cpus},
    {{0, "NNodes", "NNodes", 8}, [](R r) -> Cell { return r.tres.nodes; }},
    {{0, "NodeList", "NodeList", 15}, [](R r) -> Cell { return r.nodes.empty() ? "None assigned" : r.nodes; }},
    {{0, "NTasks", "NTasks", 8}, [](R r) { return OfStep(r, r.tasks); }},
    {{0, "Partition", "Partition", 10}, [](R r) { return OfJob(r, r.job().Partitions()); }},
    {{0, "Planned", "Planned", 10}, [](R r) { return OfJob(r, FormatClock(TimeWaited(r))); }},
    {{0, "Priority", "Priority", 10}, [](R r) { return OfJob(r, r.view->priority); }},
    {{0, "QOS", "QOS", 10}, [](R r) { return OfJob(r, r.spec().Qos()); }},
    {{0, "Reason", "Reason", 22}, [](R r) { return OfJob(r, r.view->reason); }},
    {{0, "ReqCPUS", "ReqCPUS", 8}, [](R r) -> Cell { return r.step.empty() ? r.job().requested.cpus : r.tres.cpus; }},
    {{0, "ReqMem", "ReqMem", 10}, [](R r) { return OfJob(r, ShowSize(r, r.job().requested.total_memory == Mib() ? r.tres.memory : r.job().requested.total_memory)); }},
    {{0, "ReqNodes", "ReqNodes", 8}, [](R r) -> Cell { return r.step.empty() ? r.job().requested.nodes : r.tres.nodes; }},
    {{0, "ReqTRES", "ReqTRES", 10}, [](R r) { return OfJob(r, SortedTres(r, RequestedTres(r.job()))); }},
    {{0, "Reservation", "Reservation", 20}, [](R r) { return OfJob(r, r.job().request->reservation); }},
    {{0, "Reserved", "Reserved", 10}, [](R r) { return OfJob(r, FormatClock(TimeWaited(r))); }},
    {{0, "Restarts", "Restarts", 8}, [](R r) { return OfJob(r, r.job().restarts); }},
    {{0, "Start", "Start", 19}, [](R r) { return ShowTime(r.start, r.end == kNoTime ? "Unknown" : "None"); }},
    {{0, "State", "State", 10}, [](R r) -> Cell { return r.state; }},
    {{0, "StdErr", "StdErr", 20}, PathOf<Stream::kError>},
    {{0, "StdOut", "StdOut", 20}, PathOf<Stream::kOutput>},
    {{0, "Submit", "Submit", 19}, [](R r) { return ShowTime(r.step.empty() ? r.job().submit_time : r.start, "Unknown"); }},
    {{0, "Suspended", "Suspended", 10}, [](R r) -> Cell { return FormatClock(TimeSuspended(r.job(), r.header->now)); }},
    {{0, "SystemCPU", "SystemCPU", 10}, [](R r) -> Cell { return CpuTime(r.usage.system_cpu_micros); }},
    {{0, "Timelimit", "Timelimit", 10}, [](R r) { return OfJob(r, FormatClock(r.job().time_limit)); }},
    {{0, "TimelimitRaw", "TimelimitRaw", 10}, [](R r) { return OfJob(r, r.job().time_limit >= kUnlimited ? Cell("UNLIMITED") : r.job().time_limit.count() / 60); }},
    {{0, "TotalCPU", "TotalCPU", 10}, [](R r) -> Cell { return CpuTime(TotalCpu(r)); }},
    {{0, "TRESUsageInAve", "TRESUsageInAve", 14}, MeanTakenIn},
    {{0, "UID", "UID", 6}, [](R r) { return OfJob(r, r.spec().owner.uid.value()); }},
    {{0, "User", "User", 9}, [](R r) { return OfJob(r, r.spec().owner.user); }},
    {{0, "UserCPU", "UserCPU", 10}, [](R r) -> Cell { return CpuTime(r.usage.user_cpu_micros); }},
    {{0, "WCKey", "WCKey", 10}, [](R r) { return OfJob(r, r.spec().wckey); }},
    {{0, "WorkDir", "WorkDir", 20}, [](R r) { return OfJob(r, r.spec().work_dir); }},
    {{0, "AdminComment", "AdminComment", 12}, [](R r) { return OfJob(r, r.spec().admin_comment); }},
    // New fields go last, so that they neither move a column of --format=all nor capture an abbreviation.
    {{0, "AveCPUFreq", "AveCPUFreq", 10}, Blank},
    {{0, "AveDiskRead", "AveDiskRead", 11}, OfTasks<kReadBytes, kMean>},
    {{0, "AveDiskWrite", "AveDiskWrite", 12}, OfTasks<kWrittenBytes, kMean>},
    {{0, "AvePages", "AvePages", 10}, OfTasks<kPageFaults, kMean>},
    {{0, "AveVMSize", "AveVMSize", 10}, OfTasks<kVirtualBytes, kMean>},
    {{0, "ConsumedEnergy", "ConsumedEnergy", 14}, Blank},
    {{0, "ConsumedEnergyRaw", "ConsumedEnergyRaw", 17}, Blank},
    {{0, "Flags", "Flags", 10}, SchedulingFlags},
    {{0, "Layout", "Layout", 10}, [](R r) -> Cell { return LayoutOf(r); }},
    {{0, "MaxDiskRead", "MaxDiskRead", 11}, OfTasks<kReadBytes, kMost>},
    {{0, "MaxDiskWrite", "MaxDiskWrite", 12}, OfTasks<kWrittenBytes, kMost>},
    {{0, "MaxPages", "MaxPages", 10}, OfTasks<kPageFaults, kMost>},
    {{0, "MaxRSSNode", "MaxRSSNode", 10}, OfTasks<kResidentBytes, kMost, kNode>},
    {{0, "MaxRSSTask", "MaxRSSTask", 10}, OfTasks<kResidentBytes, kMost, kTask>},
    {{0, "MaxVMSize", "MaxVMSize", 10}, OfTasks<kVirtualBytes, kMost>},
    {{0, "MinCPU", "MinCPU", 10}, OfTasks<kCpuMicros, kLeast>},
    {{0, "SubmitLine", "SubmitLine", 10}, [](R r) -> Cell { return SubmitLineOf(r); }},
    {{0, "SystemComment", "SystemComment", 13}, [](R r) { return OfJob(r, r.spec().system_comment); }},
    {{0, "TRESUsageInMax", "TRESUsageInMax", 14}, TakenIn<kMost>},
    {{0, "TRESUsageInTot", "TRESUsageInTot", 14}, TakenIn<kTotal>},
    {{0, "TRESUsageOutTot", "TRESUsageOutTot", 15}, Written<kTotal>},
    {{0, "BlockID", "BlockID", 10}, Blank},
    {{0, "Container", "Container", 10}, [](R r) -> Cell { return ContainerOf(r); }},
    {{0, "MaxDiskReadNode", "MaxDiskReadNode", 15}, OfTasks<kReadBytes, kMost, kNode>},
    {{0, "MaxDiskReadTask", "MaxDiskReadTask", 15}, OfTasks<kReadBytes, kMost, kTask>},
    {{0, "MaxDiskWriteNode", "MaxDiskWriteNode", 16}, OfTasks<kWrittenBytes, kMost, kNode>},
    {{0, "MaxDiskWriteTask", "MaxDiskWriteTask", 16}, OfTasks<kWrittenBytes, kMost, kTask>},
    {{0, "MaxPagesNode", "MaxPagesNode", 12}, OfTasks<kPageFaults, kMost, kNode>},
    {{0, "MaxPagesTask", "MaxPagesTask", 12}, OfTasks<kPageFaults, kMost, kTask>},
    {{0, "MaxVMSizeNode", "MaxVMSizeNode", 13}, OfTasks<kVirtualBytes, kMost, kNode>},
    {{0, "MaxVMSizeTask", "MaxVMSizeTask", 13}, OfTasks<kVirtualBytes, kMost, kTask>},
    {{0, "McsLabel", "McsLabel", 10}, Blank},
    {{0, "MinCPUNode", "MinCPUNode", 10}, OfTasks<kCpuMicros, kLeast, kNode>},
    {{0, "MinCPUTask", "MinCPUTask", 10}, OfTasks<kCpuMicros, kLeast, kTask>},
    {{0, "TRESUsageInMaxNode", "TRESUsageInMaxNode", 18}, TakenIn<kMost, kNode>},
    {{0, "TRESUsageInMaxTask", "TRESUsageInMaxTask", 18}, TakenIn<kMost, kTask>},
    {{0, "TRESUsageInMin", "TRESUsageInMin", 14}, TakenIn<kLeast>},
    {{0, "TRESUsageInMinNode", "TRESUsageInMinNode", 18}, TakenIn<kLeast, kNode>},
    {{0, "TRESUsageInMinTask", "TRESUsageInMinTask", 18}, TakenIn<kLeast, kTask>},
    {{0, "TRESUsageOutAve", "TRESUsageOutAve", 15}, Written<kMean>},
    {{0, "TRESUsageOutMax", "TRESUsageOutMax", 15}, Written<kMost>},
    {{0, "TRESUsageOutMaxNode", "TRESUsageOutMaxNode", 19}, Written<kMost, kNode>},
    {{0, "TRESUsageOutMaxTask", "TRESUsageOutMaxTask", 19}, Written<kMost, kTask>},
    {{0, "TRESUsageOutMin", "TRESUsageOutMin", 15}, Written<kLeast>},
    {{0, "TRESUsageOutMinNode", "TRESUsageOutMinNode", 19}, Written<kLeast, kNode>},
    {{0, "TRESUsageOutMinTask", "TRESUsageOutMinTask", 19}, Written<kLeast, kTask>},
    {{0, "AssocID", "AssocID", 7}, [](R r) { return r.spec().association_id > 0 ? Cell(r.spec().association_id) : Cell(""); }},
    {{0, "DBIndex", "DBIndex", 21}, [](R r) -> Cell { return AttemptKey(r.job().id, r.job().restarts); }},
    {{0, "Extra", "Extra", 14}, [](R r) { return OfJob(r, r.spec().extra); }},
    {{0, "FailedNode", "FailedNode", 10}, [](R r) { return OfJob(r, r.job().attempt ? r.job().attempt->failed_node : ""); }},
    {{0, "Licenses", "Licenses", 10}, [](R r) { return OfJob(r, r.job().request->licenses); }},
    {{0, "Pids", "Pids", 20}, [](R r) -> Cell { return absl::StrJoin(r.pids, ","); }},
    {{0, "PlannedCPU", "PlannedCPU", 10}, [](R r) { return OfJob(r, FormatClock(TimeWaited(r) * r.job().requested.cpus)); }},
    {{0, "PlannedCPURAW", "PlannedCPURAW", 13}, [](R r) { return OfJob(r, TimeWaited(r).count() * r.job().requested.cpus); }},
    {{0, "QOSRAW", "QOSRAW", 6}, [](R r) { return r.spec().qos_id > 0 ? OfJob(r, r.spec().qos_id) : Cell(""); }},
    {{0, "QOSREQ", "QOSREQ", 10}, [](R r) { return OfJob(r, r.spec().requested_qos); }},
    {{0, "ReqCPUFreq", "ReqCPUFreq", 10}, Unknown},
    {{0, "ReqCPUFreqGov", "ReqCPUFreqGov", 13}, Unknown},
    {{0, "ReqCPUFreqMax", "ReqCPUFreqMax", 13}, Unknown},
    {{0, "ReqCPUFreqMin", "ReqCPUFreqMin", 13}, Unknown},
    {{0, "ReservationId", "ReservationId", 13}, Blank},
    {{0, "ResvCPU", "ResvCPU", 10}, [](R r) { return OfJob(r, FormatClock(TimeWaited(r) * r.job().requested.cpus)); }},
    {{0, "ResvCPURAW", "ResvCPURAW", 10}, [](R r) { return OfJob(r, TimeWaited(r).count() * r.job().requested.cpus); }},
    {{0, "SLUID", "SLUID", 14}, Sluid},
    {{0, "StdIn", "StdIn", 20}, PathOf<Stream::kInput>},
    {{0, "WCKeyID", "WCKeyID", 10}, Blank},
});

UsageRow BatchRow(UsageRow row) {
  const Job& job = row.job();
  const NodeAllocation& held = job.attempt->allocation->nodes.front();
  row.step = row.name = "batch";
  row.nodes = held.node;
  row.tasks = 1;
  row.tres = {.cpus = held.cpus.size(), .memory = held.memory, .nodes = 1};
  for (const GresAllocation& gres : held.gres)
    row.tres.gres.push_back({gres.name, gres.type, gres.count});
  row.exit_code = ExitCode(row.usage);
  row.measured = row.end != kNoTime;
  // If a step ran out of memory and the script did not, the batch row shows the script's own
  // result.
  if (job.state == JobState::kOutOfMemory && !row.usage.out_of_memory)
    row.state = row.exit_code == "0:0" ? "COMPLETED" : "FAILED";
  if (job.state == JobState::kCancelled || row.usage.stopped || row.usage.lost)
    row.state = "CANCELLED";
  return row;
}

UsageRow StepRow(UsageRow row, const Step& step) {
  const bool ended = HasEnded(step.state);
  row.step = step.label;
  row.own_step = &step;
  row.name = step.name;
  row.state = std::string(StateName(ended ? step.state : JobState::kRunning));
  if (step.state == JobState::kCancelled && step.cancelled_by &&
      row.header->interface().names_step_canceller)
    absl::StrAppend(&row.state, " by ", step.cancelled_by->value());
  row.exit_code = ExitCode(step.result);
  row.nodes = StepHostList(row.job(), step);
  row.tasks = step.Tasks();
  row.tres = {.nodes = std::ssize(step.nodes)};
  for (const StepNode& node : step.nodes) {
    row.tres.cpus += node.cpus.size();
    row.tres.memory +=
        node.memory > Mib() ? node.memory : row.job().attempt->allocation->nodes[node.slot].memory;
    AddResource(row.tres.gres, {std::string(kGpu), "", node.gpus.size()});
  }
  row.start = step.start_time;
  row.end = ended ? step.result.end_time : kNoTime;
  row.elapsed = (ended ? row.end : row.header->now) - row.start;
  row.usage = step.result;
  row.measured = ended;
  return row;
}

}  // namespace

std::vector<UsageRow> UsageRows(const JobView& view, const ClusterHeader& header) {
  const Job& job = view.job;
  UsageRow row{.view = &view,
               .header = &header,
               .name = job.spec->name,
               .exit_code = ExitCode(job),
               .nodes = NodeList(job),
               .tres = HeldTres(job),
               .end = job.end_time,
               .elapsed = job.Elapsed(header.now)};
  // sacct has no COMPLETING state, so such a job shows as RUNNING.
  row.state =
      std::string(StateName(job.state == JobState::kCompleting ? JobState::kRunning : job.state));
  if (job.state == JobState::kCancelled && job.cancelled_by)
    absl::StrAppend(&row.state, " by ", job.cancelled_by->value());
  if (!job.attempt) return {row};
  row.start = job.attempt->start_time;
  row.usage = job.attempt->result;
  std::vector<UsageRow> rows = {row};
  AddResult(rows.front().usage, job.attempt->steps_result);
  if (job.spec->HasScript()) rows.push_back(BatchRow(row));
  std::vector<const Step*> steps;
  steps.reserve(view.ended_steps.size() + job.attempt->steps.size());
  for (const Step& ended : view.ended_steps) steps.push_back(&ended);
  for (const auto& running : job.attempt->steps) steps.push_back(running.get());
  std::ranges::sort(steps, {}, &Step::id);
  for (const Step* step : steps) rows.push_back(StepRow(row, *step));
  return rows;
}

GpuUse SumUp(const std::vector<GpuUse>& gpus) {
  GpuUse all;
  for (const GpuUse& gpu : gpus) {
    all.samples += gpu.samples;
    all.percent_sum += gpu.percent_sum;
    all.peak_memory_bytes = std::max(all.peak_memory_bytes, gpu.peak_memory_bytes);
    all.total_memory_bytes = std::max(all.total_memory_bytes, gpu.total_memory_bytes);
  }
  return all;
}

bool NamesStep(const std::vector<std::string>& names, const UsageRow& row) {
  const Job& job = row.job();
  bool by_step = false;
  for (const std::string& id :
       {job.Label(), absl::StrCat(job.id.value()),
        absl::StrCat((job.IsHet() ? job.spec->het.leader : job.SubmissionId()).value())}) {
    const std::string prefix = id + ".";
    for (const std::string& name : names) {
      if (name == id || (name.starts_with(prefix) && name.substr(prefix.size()) == row.step))
        return true;
      by_step |= name.starts_with(prefix);
    }
  }
  return !by_step;
}

std::string TresPerNode(const UsageRow& step) {
  const Step* own = step.own_step;
  if (own == nullptr || own->gpus_per_task > 0 || own->nodes.front().gpus.empty()) return "";
  return TresList(*step.header, "", absl::StrCat(own->nodes.front().gpus.size()));
}

std::string TresPerTask(const UsageRow& step) {
  const Step* own = step.own_step;
  if (own == nullptr) return "";
  return FormatTresPerTask(
      {.cpus_per_task = own->cpus_per_task > 1 ? own->cpus_per_task : 0,
       .gpus_per_task = own->gpus_per_task > 0 ? absl::StrCat(own->gpus_per_task) : ""},
      step.header->interface());
}

Duration StepTimeLimit(const UsageRow& row) {
  const Step* own = row.own_step;
  return own == nullptr || own->time_limit == Duration() ? kUnlimited : own->time_limit;
}

std::string ContainerOf(const UsageRow& row) {
  const auto& container = row.own_step == nullptr ? row.spec().container : row.own_step->container;
  return container ? container->Source() : "";
}

std::string SubmitLineOf(const UsageRow& row) {
  return row.step.empty()          ? row.spec().submit_line
         : row.own_step == nullptr ? ""
                                   : row.own_step->submit_line;
}

std::string LayoutOf(const UsageRow& row) {
  return row.step.empty() ? "" : row.own_step == nullptr ? "Unknown" : row.own_step->layout;
}

Duration TimeWaited(const UsageRow& row) {
  const Job& job = row.job();
  const Time until = HasEnded(job.state) ? job.end_time : row.header->now;
  return std::max((job.attempt ? job.attempt->start_time : until) - job.begin_time, Duration());
}

std::span<const Field<UsageRow>> UsageFields() { return kSacctFields; }

}  // namespace weft
