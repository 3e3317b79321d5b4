#include "cli/slurm/squeue/steps.h"

#include <array>

#include "cli/format/job_text.h"

namespace weft {
namespace {

using S = const UsageRow&;

// A step's record has what it was given, and not the options that led to that.
Cell NotRecorded(S /*r*/) { return OrNull(""); }
constexpr auto kStepFields = std::to_array<Field<UsageRow>>({
    {{'A', "NumTasks", "TASKS"}, [](S r) -> Cell { return r.tasks; }},
    {{'C', "NumCPUs", "CPUS"}, [](S r) -> Cell { return r.tres.cpus; }},
    {{'i', "StepID", "STEPID"},
     [](S r) { return Cell(absl::StrCat(r.job().Label(), ".", r.step), JobRank(r.job())); }},
    {{'j', "StepName Name", "NAME"}, [](S r) -> Cell { return r.name; }},
    {{'M', "TimeUsed", "TIME"},
     [](S r) { return Cell(FormatCompact(r.elapsed), r.elapsed.count()); }},
    {{'N', "NodeList Nodes", "NODELIST"}, [](S r) -> Cell { return r.nodes; }},
    {{'P', "Partition", "PARTITION"}, [](S r) -> Cell { return r.job().Partitions(); }},
    {{'S', "StartTime", "START_TIME"}, [](S r) { return ShowTime(r.start, "N/A"); }},
    {{'T', "StepState", "STATE"}, [](S r) -> Cell { return r.state; }},
    {{'u', "UserName", "USER"}, [](S r) -> Cell { return r.spec().owner.user; }},
    {{'U', "UserID", "UID"}, [](S r) -> Cell { return r.spec().owner.uid.value(); }},
    {{'l', "TimeLimit", "TIME_LIMIT"},
     [](S r) {
       const Duration limit = StepTimeLimit(r);
       return Cell(limit >= kUnlimited ? "UNLIMITED" : FormatCompact(limit), limit.count());
     }},
    {{0, "Cluster", "CLUSTER"}, [](S r) -> Cell { return r.header->name; }},
    {{0, "JobID", "JOB_ID"}, [](S r) -> Cell { return r.job().id.value(); }},
    {{0, "ArrayJobID", "ARRAY_JOB_ID"}, [](S r) -> Cell { return r.job().array_id.value(); }},
    {{0, "ArrayTaskID", "ARRAY_TASK_ID"},
     [](S r) -> Cell { return OrNotApplicable(r.job().array_tasks.ToString()); }},
    {{0, "Container", "CONTAINER"},
     [](S r) -> Cell {
       return OrNull(
           r.own_step != nullptr && r.own_step->container ? r.own_step->container->Source() : "");
     }},
    {{0, "ResvPorts", "RESERVED_PORTS"},
     [](S r) -> Cell { return OrNull(r.own_step == nullptr ? "" : r.own_step->ports.ToRanges()); }},
    {{'b', "tres-per-node", "TRES_PER_NODE"}, [](S r) -> Cell { return OrNull(TresPerNode(r)); }},
    {{0, "tres-per-task", "TRES_PER_TASK"}, [](S r) -> Cell { return OrNull(TresPerTask(r)); }},
    {{0, "CPUFreq", "CPU_FREQ"}, [](S /*r*/) -> Cell { return "Unknown"; }},
    {{0, "ContainerID", "CONTAINERID"}, NotRecorded},
    {{0, "Network", "NETWORK"}, NotRecorded},
    {{0, "cpus-per-tres", "CPUS_PER_TRES"}, NotRecorded},
    {{0, "mem-per-tres", "MEM_PER_TRES"}, NotRecorded},
    {{0, "tres-bind", "TRES_BIND"}, NotRecorded},
    {{0, "tres-freq", "TRES_FREQ"}, NotRecorded},
    {{0, "tres-per-socket", "TRES_PER_SOCKET"}, NotRecorded},
    {{0, "tres-per-step tres-per-job", "TRES_PER_STEP"}, NotRecorded},
});

}  // namespace

std::span<const Field<UsageRow>> StepFields() { return kStepFields; }

std::vector<UsageRow> RunningSteps(const JobListing& listing,
                                   const std::vector<std::string>& wanted) {
  std::vector<UsageRow> rows;
  for (const JobView& view : listing.jobs) {
    for (UsageRow& row : UsageRows(view, listing.header)) {
      if (!row.step.empty() && row.end == kNoTime && NamesStep(wanted, row))
        rows.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace weft
