#include "cli/format/job_text.h"

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {

Tres RequestedTres(const Job& job) {
  const Footprint& asked = job.requested;
  return {asked.cpus,  asked.total_memory,
          asked.nodes, static_cast<int64_t>(asked.billing),
          asked.gres,  ParseLicenses(job.request->licenses).value_or(std::vector<ResourceCount>())};
}

Tres HeldTres(const Job& job) {
  if (!job.attempt) return RequestedTres(job);
  const Allocation& held = *job.attempt->allocation;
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
  for (const NodeAllocation& held : job.attempt->allocation->nodes) tasks += held.tasks;
  return tasks;
}

std::string HeldNodeList(const Job& job) {
  return job.attempt ? job.attempt->HeldAllocation()->HostList() : "";
}

std::string NodeList(const Job& job) {
  return job.attempt ? job.attempt->allocation->HostList() : "";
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

std::string ExitCode(const StepResult& result) {
  return result.out_of_memory ? "0:125" : absl::StrCat(result.exit_code, ":", result.signal);
}

std::string ExitCode(const Job& job) {
  if (job.special_exit) return ExitCode(StepResult{.exit_code = *job.special_exit});
  if (job.state == JobState::kOutOfMemory) return ExitCode(StepResult{.out_of_memory = true});
  // If the scheduler stopped the job, the signal is shown only on the job's steps.
  return job.attempt && !job.attempt->result.stopped ? ExitCode(job.attempt->result) : "0:0";
}

std::string ArrayTasks(const Job& job) {
  const bool throttled = job.id == job.array_id && job.array_throttle > 0;
  return job.array_tasks.ToString() + (throttled ? absl::StrCat("%", job.array_throttle) : "");
}

std::string TresList(Text gres, Text gpus) {
  std::vector<std::string> items;
  for (const std::string& item : SplitList(gres))
    items.push_back(absl::StrCat("gres:", absl::StripPrefix(item, "gres:")));
  for (const std::string& item : SplitList(gpus)) items.push_back("gres:gpu:" + item);
  return absl::StrJoin(items, ",");
}

uint32_t MinCpusPerNode(const Job& job) {
  const ResourceRequest& request = *job.request;
  return std::max(request.min_cpus_per_node,
                  std::max(request.cpus_per_task, 1U) * std::max(request.tasks_per_node, 1U));
}

int64_t JobRank(const Job& job) {
  return (int64_t{job.SubmissionId().value()} * (IndexSet::kMaxIndex + 1)) +
         (job.IsArray() ? job.array_tasks.front() : 0);
}

}  // namespace weft
