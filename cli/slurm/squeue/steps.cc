#include "cli/slurm/squeue/steps.h"

#include <array>

#include "cli/format/job_text.h"

namespace weft {
namespace {

using S = const UsageRow&;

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
