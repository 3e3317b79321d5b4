// seff: how much of its request a job used.
#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/job_text.h"
#include "cli/options/options.h"
#include "cli/slurm/sacct/fields.h"

namespace weft {
namespace {

using absl::StrFormat;

std::string Bytes(double bytes) {
  size_t unit = 0;
  bytes /= static_cast<double>(Mib(1).bytes());
  for (; bytes >= 1024; ++unit) bytes /= 1024;
  return StrFormat("%.2f %cB", bytes, Text("MGTP")[unit]);
}

double Percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

struct Figures {
  const Job& job;
  const UsageRow& row;
  double cpu_seconds = 0;
  double peak_bytes = 0;  // On the node with the highest peak.
  double limit_bytes = 0;
  int64_t gpus = 0;
};

Figures FiguresOf(const UsageRow& row) {
  Figures figures{
      row.job(), row,
      static_cast<double>(row.usage.user_cpu_micros + row.usage.system_cpu_micros) / 1e6,
      static_cast<double>(std::max(row.usage.peak_memory_bytes, row.usage.job_peak_memory_bytes))};
  for (const NodeAllocation& held : row.job().attempt->allocation->nodes) {
    figures.limit_bytes = std::max(figures.limit_bytes, static_cast<double>(held.memory.bytes()));
    figures.gpus += held.Gpus().size();
  }
  return figures;
}

void ShowGpus(const Figures& figures) {
  if (figures.gpus == 0) return;
  const std::vector<GpuUse>& gpus = figures.row.usage.gpus;
  const GpuUse all = SumUp(gpus);
  PrintLine("GPU Efficiency: ",
            all.samples > 0
                ? StrFormat("%.2f%% of %s", static_cast<double>(all.percent_sum) / all.samples,
                            Plural(figures.gpus, "GPU"))
            : all.total_memory_bytes > 0 ? "unknown, since the driver gives no figure"
                                         : "unknown, since no sample was taken");
  if (all.total_memory_bytes > 0)
    PrintLine("GPU Memory Utilized: ", Bytes(static_cast<double>(all.peak_memory_bytes)), " of ",
              Bytes(static_cast<double>(all.total_memory_bytes)));
  for (const GpuUse& gpu : gpus) {
    if (gpus.size() > 1 && gpu.samples > 0)
      PrintLine("  ", gpu.node, " GPU ", gpu.number, ": ", gpu.percent_sum / gpu.samples, "%, ",
                Bytes(static_cast<double>(gpu.peak_memory_bytes)));
  }
}

// Rounds up to about two significant figures.
Mib RoundedUp(double bytes) {
  constexpr int64_t kGib = 1024;
  const auto size = static_cast<int64_t>(std::ceil(bytes / static_cast<double>(Mib(1).bytes())));
  const int64_t step = size > 4 * kGib ? kGib : size > 500 ? 100 : 10;
  return Mib(std::max<int64_t>((size + step - 1) / step, 1) * step);
}

// Suggests a request with a margin over what the job used. If the job ran out of memory or time,
// its real need is unknown, so the advice is only to ask for more.
std::string Advice(const Figures& figures) {
  constexpr double kMargin = 1.25;
  constexpr int64_t kBusyPercent = 5;
  const Job& job = figures.job;
  const double seconds = static_cast<double>(figures.row.elapsed.count() + 1);
  if (job.state == JobState::kOutOfMemory)
    return absl::StrCat("more memory than ", Bytes(figures.limit_bytes),
                        " per node; try --retry-mem=2");
  if (job.state == JobState::kTimeout)
    return absl::StrCat("more time than ", FormatClock(job.time_limit), "; try --retry-time=2");
  const auto tasks = static_cast<double>(std::max(TaskCount(job), 1U));
  const double had = std::max(job.request->cpus_per_task, 1U);
  const double cpus = std::clamp(
      std::ceil(figures.cpu_seconds / std::max(seconds - 1, 1.0) / tasks * kMargin), 1.0, had);
  double memory = static_cast<double>(RoundedUp(figures.peak_bytes * kMargin).bytes());
  if (figures.limit_bytes > 0) memory = std::min(memory, figures.limit_bytes);
  const Duration time = std::min<Duration>(
      std::chrono::minutes(static_cast<int64_t>(std::ceil(seconds * kMargin / 60))),
      job.time_limit);
  std::string advice =
      absl::StrCat("--cpus-per-task=", cpus,
                   " --mem=", FormatSize(Mib(static_cast<int64_t>(memory) / Mib(1).bytes())),
                   " --time=", FormatClock(time));
  const std::vector<GpuUse>& gpus = figures.row.usage.gpus;
  const auto idle = std::ranges::count_if(gpus, [](const GpuUse& gpu) {
    return gpu.samples > 0 && gpu.percent_sum < kBusyPercent * gpu.samples;
  });
  if (idle > 0) absl::StrAppend(&advice, " --gpus=", figures.gpus - idle);
  return job.state == JobState::kCompleted ? advice : advice + " (judging by the part that ran)";
}

// The first lines match those of Slurm's seff, because users' scripts parse them.
void Show(const JobView& view, const ClusterHeader& header) {
  const Job& job = view.job;
  const UsageRow row = UsageRows(view, header).front();
  PrintLine("Job ID: ", job.id.value());
  if (job.IsArray()) PrintLine("Array Job ID: ", job.Label());
  PrintLine("Cluster: ", header.name, "\nUser/Group: ", Printable(job.spec->owner.user), "/",
            Printable(job.spec->owner.group));
  PrintLine("State: ", StateName(job.state),
            HasEnded(job.state)
                ? absl::StrCat(" (exit code ", job.attempt ? job.attempt->result.exit_code : 0, ")")
                : "");
  PrintLine(row.tres.cpus == 1
                ? "Cores: 1"
                : absl::StrCat("Nodes: ", row.tres.nodes, "\nCores per node: ",
                               row.tres.cpus / std::max<int64_t>(row.tres.nodes, 1)));
  if (!job.attempt || !HasEnded(job.state))
    return PrintLine("Efficiency not available for jobs ",
                     HasEnded(job.state)
                         ? "that never ran."
                         : absl::StrCat("in the ", StateName(job.state), " state."));

  const Figures figures = FiguresOf(row);
  const Duration core_time = row.elapsed * row.tres.cpus;
  PrintLine("CPU Utilized: ", FormatClock(Duration(std::llround(figures.cpu_seconds))));
  PrintLine(StrFormat(
      "CPU Efficiency: %.2f%% of %s core-walltime",
      std::min(Percent(figures.cpu_seconds, static_cast<double>(core_time.count())), 100.0),
      FormatClock(core_time)));
  PrintLine("Job Wall-clock time: ", FormatClock(row.elapsed));
  const Text each = row.tres.nodes > 1 ? " (on the fullest node)" : "";
  PrintLine("Memory Utilized: ", Bytes(figures.peak_bytes), each);
  PrintLine("Memory Efficiency: ",
            figures.limit_bytes > 0
                ? StrFormat("%.2f%% of %s", Percent(figures.peak_bytes, figures.limit_bytes),
                            Bytes(figures.limit_bytes))
                : "unknown, since the job had no limit");
  ShowGpus(figures);
  PrintLine("A request that would have fitted: ", Advice(figures));
}

absl::Status ShowAll(const Words& jobs) {
  if (jobs.empty()) return Invalid("name a job");
  WEFT_ASSIGN_OR_RETURN(JobListing listing, Client().ListJobs({.filter = {.jobs = jobs},
                                                               .lookback = Lookback::kHistory}));
  if (listing.jobs.empty()) return Invalid("Job not found.");
  std::ranges::sort(listing.jobs, {}, [](const JobView& view) { return JobRank(view.job); });
  for (const JobView& view : listing.jobs) {
    if (&view != &listing.jobs.front()) PrintLine();
    Show(view, listing.header);
  }
  return absl::OkStatus();
}

}  // namespace

int Seff(const Words& words) {
  Options options;
  AddHelp(options,
          {"JOB...",
           "Shows how much of its CPUs, memory and GPUs a job used, and a request that would have "
           "fitted."},
          'h');
  const auto jobs = ApplyOptions(options, words, Operands::kAnywhere);
  return jobs.ok() ? ExitStatus(ShowAll(*jobs)) : FailUsage(jobs.status());
}

}  // namespace weft
