#include "cli/format/job_text.h"

#include <sys/wait.h>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "os/process.h"

namespace weft {

namespace {

// A node that has left a running job is not shown, though the job holds it until it is clean.
std::shared_ptr<const Allocation> ShownAllocation(const Job& job) {
  return job.attempt->IsEnding() ? job.attempt->HeldAllocation()
                                 : job.attempt->RemainingAllocation();
}

}  // namespace

Tres RequestedTres(const Job& job) {
  const Footprint& asked = job.requested;
  return {asked.cpus,  asked.total_memory,
          asked.nodes, static_cast<int64_t>(asked.billing),
          asked.gres,  ParseLicenses(job.request->licenses).value_or(std::vector<ResourceCount>())};
}

Tres HeldTres(const Job& job) {
  if (!job.attempt) return RequestedTres(job);
  const std::shared_ptr<const Allocation> remaining = job.attempt->RemainingAllocation();
  const Allocation& held = *remaining;
  return {held.Cpus(),
          held.Memory(),
          static_cast<int64_t>(held.nodes.size()),
          static_cast<int64_t>(held.billing),
          held.Gres(),
          held.licenses};
}

uint32_t TaskCount(const Job& job) {
  if (!job.attempt) return job.requested.tasks;
  uint32_t tasks = 0;
  const std::shared_ptr<const Allocation> remaining = job.attempt->RemainingAllocation();
  for (const NodeAllocation& held : remaining->nodes) tasks += held.tasks;
  return tasks;
}

uint32_t NodeCount(const Job& job) {
  return job.attempt ? static_cast<uint32_t>(ShownAllocation(job)->nodes.size())
                     : std::max(job.requested.nodes, job.requested.nodes_for_cpus);
}

Text Sharing(const Job& job) {
  const ResourceRequest& request = *job.request;
  if (request.exclusive_user) return "USER";
  if (request.exclusive_leaves) return "TOPO";
  if (request.shares_cores) return "YES";
  return request.exclusive ? "NO" : "OK";
}

std::string HeldNodeList(const Job& job) {
  return job.attempt ? ShownAllocation(job)->HostList() : "";
}

std::string NodeList(const Job& job) {
  return job.attempt ? job.attempt->RemainingAllocation()->HostList() : "";
}

Time StartTime(const JobView& view) {
  return view.job.attempt ? view.job.attempt->start_time : view.expected_start;
}

Time EndTime(const JobView& view, Time now) {
  const Job& job = view.job;
  if (HasEnded(job.state)) return job.end_time;
  if (job.attempt) return job.DueTime(now);
  return view.expected_start == kNoTime || job.time_limit >= kUnlimited
             ? kNoTime
             : view.expected_start + job.time_limit;
}

Time EligibleTime(const Job& job) {
  const bool blocked = job.hold != Hold::kNone || job.dependencies.Overall() != Verdict::kSatisfied;
  return blocked && !job.attempt ? kNoTime : job.begin_time;
}

Duration TimeSuspended(const Job& job, Time now) {
  if (!job.attempt) return {};
  return job.attempt->suspended +
         (job.state == JobState::kSuspended ? now - job.attempt->suspend_time : Duration());
}

std::string ExitCode(const StepResult& result) {
  return result.out_of_memory ? "0:125" : absl::StrCat(result.exit_code, ":", result.signal);
}

std::string ExitCode(const Job& job) {
  if (job.special_exit) return ExitCode(StepResult{.exit_code = *job.special_exit});
  if (job.state == JobState::kOutOfMemory) return ExitCode(StepResult{.out_of_memory = true});
  // If the scheduler stopped the job, the signal is shown only on the job's steps.
  return job.attempt && !job.attempt->result.stopped ? ExitCode(job.attempt->result) : "0:0";
}

std::string QueueExitCode(const ClusterHeader& header, const Job& job) {
  const bool was_stopped = job.attempt && job.attempt->result.stopped && !job.special_exit &&
                           job.state != JobState::kOutOfMemory;
  return was_stopped && header.interface().shows_stop_signal ? ExitCode(job.attempt->result)
                                                             : ExitCode(job);
}

StepResult DerivedResult(const Job& job) {
  if (const std::optional<uint32_t> amended = job.spec->derived_status) {
    const auto status = static_cast<int>(*amended);
    return {.exit_code = WEXITSTATUS(status), .signal = WTERMSIG(status)};
  }
  return job.attempt ? job.attempt->steps_result : StepResult();
}

std::string DerivedExitCode(const Job& job) { return ExitCode(DerivedResult(job)); }

Time ResizeTime(const Job& job) {
  return job.attempt && !job.attempt->departures.empty()
             ? std::ranges::max(job.attempt->departures, {}, &Departure::time).time
             : kNoTime;
}

std::string StreamPattern(const Job& job, Stream stream) {
  const JobSpec& spec = *job.spec;
  std::string given = stream == Stream::kInput                          ? spec.input
                      : stream == Stream::kError && !spec.error.empty() ? spec.error
                                                                        : spec.output;
  if (given.empty())
    given = stream == Stream::kInput ? "/dev/null"
            : job.IsArray()          ? "slurm-%A_%a.out"
                                     : "slurm-%j.out";
  return given.starts_with('/') ? given : absl::StrCat(spec.work_dir, "/", given);
}

std::string ArrayTasks(const Job& job) {
  const bool throttled = job.id == job.array_id && job.array_throttle > 0;
  std::string tasks = job.array_tasks.ToString();
  // The variable is the size of a C string, and so counts a final zero byte.
  static const uint32_t kSize =
      ParseCount(GetVariable("SLURM_BITSTR_LEN").value_or("")).value_or(0);
  if (constexpr Text kCut = "..."; kSize > kCut.size() + 1 && tasks.size() >= kSize)
    tasks = absl::StrCat(tasks.substr(0, kSize - kCut.size() - 1), kCut);
  return tasks + (throttled ? absl::StrCat("%", job.array_throttle) : "");
}

std::string ShownLabel(const Job& job) {
  const std::string label = job.Label();
  return label.ends_with(']') ? absl::StrCat(job.array_id.value(), "_[", ArrayTasks(job), "]")
                              : label;
}

std::string TresList(const ClusterHeader& header, Text gres, Text gpus) {
  const Text prefix = header.interface().gres_prefix;
  std::vector<std::string> items;
  for (const std::string& item : SplitList(gres))
    items.push_back(
        absl::StrCat(prefix, absl::StripPrefix(absl::StripPrefix(item, "gres:"), prefix)));
  for (const std::string& item : SplitList(gpus))
    items.push_back(absl::StrCat(prefix, "gpu:", item));
  return absl::StrJoin(items, ",");
}

std::string TresPerNode(const ClusterHeader& header, const Job& job) {
  return TresList(header, job.request->gres, job.request->gpus_per_node);
}

std::string TresPerTask(const ClusterHeader& header, const Job& job) {
  return FormatTresPerTask(*job.request, header.interface());
}

std::string TresBinding(const ClusterHeader& header, const Job& job) {
  if (job.spec->gpu_binding.empty()) return "";
  return absl::StrCat(absl::StripPrefix(header.interface().gres_prefix, "gres:"),
                      "gpu:", job.spec->gpu_binding);
}

std::string CpusPerTres(const ClusterHeader& header, const Job& job) {
  const uint32_t cpus = job.request->cpus_per_gpu;
  return cpus == 0 ? "" : TresList(header, "", absl::StrCat(cpus));
}

std::string MemoryPerTres(const ClusterHeader& header, const Job& job) {
  const MemoryRequest& memory = job.requested.memory;
  return memory.basis != MemoryBasis::kPerGpu
             ? ""
             : TresList(header, "", absl::StrCat(memory.size.value()));
}

std::string HetJobIds(const Job& job) {
  const HetPlace& het = job.spec->het;
  return job.IsHet() ? absl::StrCat(het.leader.value(), "-", het.IdOf(het.size - 1).value()) : "";
}

uint32_t MinCpusPerNode(const Job& job) {
  const ResourceRequest& request = *job.request;
  return std::max(request.min_cpus_per_node,
                  std::max(request.cpus_per_task, 1U) * std::max(request.tasks_per_node, 1U));
}

std::deque<JobView> SplitArrays(std::deque<JobView> jobs) {
  std::deque<JobView> tasks;
  for (JobView& view : jobs) {
    const IndexSet indexes = std::exchange(view.job.array_tasks, {});
    if (indexes.empty()) tasks.push_back(view);
    indexes.ForEach([&](uint32_t index) {
      tasks.push_back(view);
      tasks.back().job.array_tasks = IndexSet::Of(index);
    });
  }
  return tasks;
}

int64_t JobRank(const Job& job) {
  return (int64_t{job.SubmissionId().value()} * (IndexSet::kMaxIndex + 1)) +
         (job.IsArray() ? job.array_tasks.front() : 0);
}

}  // namespace weft
