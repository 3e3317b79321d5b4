#include "cli/slurm/squeue/steps.h"

#include <array>

#include "cli/format/job_text.h"

namespace weft {
namespace {

using R = const UsageRow&;

constexpr auto kFields = std::to_array<Field<UsageRow>>({
    {{'A', "NumTasks", "TASKS"}, [](R r) -> Cell { return r.tasks; }},
    {{'C', "NumCPUs", "CPUS"}, [](R r) -> Cell { return r.tres.cpus; }},
    {{'i', "StepID", "STEPID"},
     [](R r) { return Cell(absl::StrCat(r.job().Label(), ".", r.step), JobRank(r.job())); }},
    {{'j', "StepName Name", "NAME"}, [](R r) -> Cell { return r.name; }},
    {{'M', "TimeUsed", "TIME"},
     [](R r) { return Cell(FormatCompact(r.elapsed), r.elapsed.count()); }},
    {{'N', "NodeList Nodes", "NODELIST"}, [](R r) -> Cell { return r.nodes; }},
    {{'P', "Partition", "PARTITION"}, [](R r) -> Cell { return r.job().Partitions(); }},
    {{'S', "StartTime", "START_TIME"}, [](R r) { return ShowTime(r.start, "N/A"); }},
    {{'T', "StepState", "STATE"}, [](R r) -> Cell { return r.state; }},
    {{'u', "UserName", "USER"}, [](R r) -> Cell { return r.spec().owner.user; }},
    {{'U', "UserID", "UID"}, [](R r) -> Cell { return r.spec().owner.uid.value(); }},
    {{'l', "TimeLimit", "TIME_LIMIT"},
     [](R r) {
       const Duration limit = StepTimeLimit(r);
       return Cell(limit >= kUnlimited ? "UNLIMITED" : FormatCompact(limit), limit.count());
     }},
    {{0, "Cluster", "CLUSTER"}, [](R r) -> Cell { return r.header->name; }},
});

}  // namespace

std::span<const Field<UsageRow>> StepFields() { return kFields; }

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
