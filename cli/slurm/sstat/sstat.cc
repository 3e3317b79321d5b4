#include <set>

#include "absl/strings/str_split.h"
#include "cli/client/allocation.h"
#include "cli/commands.h"
#include "cli/format/report.h"
#include "cli/options/partly.h"
#include "cli/slurm/sacct/fields.h"
#include "cli/slurm/srun/host_stream.h"
#include "codec/job.h"

namespace weft {
namespace {

struct SstatRequest {
  ReportStyle style;
  std::vector<std::string> jobs;
  bool all_steps = false;
};

// Fills in what the step has used so far.
absl::Status Measure(UsageRow& row) {
  const Job& job = row.job();
  const Step* step = job.attempt->FindStep(Text(row.step));
  const bool is_batch = step == nullptr;
  std::set<std::string> names;
  for (const StepNode& node : is_batch ? std::vector<StepNode>(1) : step->nodes) {
    if (is_batch || job.attempt->nodes[node.slot].RunsStep(step->id))
      names.insert(job.attempt->allocation->nodes[node.slot].node);
  }
  row.usage = {};
  row.measured = true;
  row.current_memory_bytes = 0;
  for (const std::string& name : names) {
    WEFT_ASSIGN_OR_RETURN(
        const v1::Usage usage,
        MeasureStep(
            name, Encode(StepId{job.id, job.restarts, is_batch ? StepKind::kBatch : StepKind::kSrun,
                                is_batch ? 0 : step->id})));
    AddResult(row.usage, {.peak_memory_bytes = usage.peak_memory_bytes(),
                          .user_cpu_micros = usage.user_cpu_micros(),
                          .system_cpu_micros = usage.system_cpu_micros()});
    *row.current_memory_bytes += usage.memory_bytes();
  }
  return absl::OkStatus();
}

absl::Status ShowJob(Client& client, const SstatRequest& request, const ReportPrinter& printer,
                     const std::string& name) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, absl::MaxSplits('.', 1));
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, LookUpJob(client, parts.first));
  std::vector<UsageRow> rows = UsageRows(listing.jobs.front(), listing.header);
  std::erase_if(rows, [&parts](const UsageRow& row) {
    return row.step.empty() || row.end != kNoTime ||
           (!parts.second.empty() && row.step != parts.second);
  });
  if (rows.empty()) return Refused("no steps running for job ", name);
  // By default, show the first step that srun started, or else the batch script.
  if (!request.all_steps) rows = {rows[rows.size() > 1 && rows.front().step == "batch" ? 1 : 0]};
  for (UsageRow& row : rows) {
    WEFT_RETURN_IF_ERROR(WithContext("job " + name, Measure(row)));
    printer.PrintRow([&row](size_t field) { return UsageFields()[field].get(row); });
  }
  return absl::OkStatus();
}

}  // namespace

int Sstat(const Words& words) {
  SstatRequest request;
  Options options = {
      {"jobs", 'j', "JOB[.STEP],...", "The jobs or steps", AddJobs(request.jobs)},
      {"allsteps", 'a', "", "Show every running step of the jobs", SetFlag(request.all_steps)},
      HelpFormatOption([] { return NamesOf(UsageFields()); }),
      Implied("noconvert", 0),
  };
  AddReportOptions(options, request.style);
  MarkPartly(options, {{"format",
                        "only the fields for CPU time and resident memory are measured, and only "
                        "those are shown by default; Pids is refused"}});
  AddHelp(options,
          {"[OPTION]... [JOB[.STEP]]",
           "Shows what your running steps have used so far. AveRSS is the memory that they use "
           "now, per task.",
           [] { return DescribeFields(NamesOf(UsageFields())); }},
          'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  for (const std::string& operand : *operands) AddJobs(request.jobs)(operand).IgnoreError();
  if (request.jobs.empty()) return Fail(Invalid("You didn't give me any jobs to stat."));
  const auto printer = ReportPrinter::Make(
      request.style, "JobID,MaxRSS,AveRSS,AveCPU,TotalCPU,NTasks,NodeList", NamesOf(UsageFields()));
  if (!printer.ok()) return Fail(printer.status());
  printer->PrintHeader();
  Client client;
  int status = 0;
  for (const std::string& job : request.jobs)
    status |= ExitStatus(ShowJob(client, request, *printer, job));
  return status;
}

}  // namespace weft
