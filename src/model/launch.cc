#include "model/launch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/hostlist.h"

namespace weft {
namespace {

// The number that turns each rank of `before` into the matching rank of `after`, if there is one.
std::optional<int32_t> ShiftBetween(const std::vector<uint32_t>& before,
                                    const std::vector<uint32_t>& after) {
  if (before.size() != after.size()) return std::nullopt;
  const uint32_t shift = before.empty() ? 0 : after.front() - before.front();
  const bool alike =
      std::ranges::equal(before, after, [shift](uint32_t a, uint32_t b) { return a + shift == b; });
  return alike ? std::optional(static_cast<int32_t>(shift)) : std::nullopt;
}

}  // namespace

LaunchedJob DescribeLaunchedJob(const Job& job, Compatibility compatibility) {
  return {.id = job.id,
          .array_id = job.array_id,
          .array_task = job.array_tasks.empty() ? 0 : job.array_tasks.front(),
          .attempt = job.restarts,
          .spec = job.spec,
          .request = job.request,
          .memory = job.requested.memory,
          .time_limit = job.time_limit,
          .start_time = job.attempt->start_time,
          .lease = job.attempt->lease,
          .compatibility = compatibility};
}

BatchFiles BatchFilesOf(const Job& job) {
  return {StreamPath(job, Stream::kInput), StreamPath(job, Stream::kOutput),
          StreamPath(job, Stream::kError)};
}

AllocationSummary SummarizeAllocation(const Job& job) {
  const std::shared_ptr<const Allocation> remaining = job.attempt->RemainingAllocation();
  const Allocation& allocation = *remaining;
  const ResourceRequest& request = *job.request;
  const bool counts_tasks =
      request.tasks > 0 || request.tasks_per_node > 0 || request.tasks_per_gpu > 0;
  std::vector<uint32_t> cpus;
  std::vector<uint32_t> tasks;
  uint32_t all_tasks = 0;
  for (const NodeAllocation& held : allocation.nodes) {
    cpus.push_back(held.usable_cpus);
    // A job that names no number of tasks is told how many would fit.
    tasks.push_back(counts_tasks
                        ? held.tasks
                        : std::max(held.usable_cpus / std::max(request.cpus_per_task, 1U), 1U));
    all_tasks += held.tasks;
  }
  return {.partition = allocation.partition,
          .node_list = allocation.HostList(),
          .nodes = static_cast<uint32_t>(allocation.nodes.size()),
          .tasks = counts_tasks ? all_tasks : 0,
          .cpus_per_node = FoldCounts(cpus),
          .tasks_per_node = FoldCounts(tasks)};
}

StepSummary SummarizeStep(const Job& job, const Step& step) {
  std::vector<uint32_t> tasks;
  std::vector<std::string> hosts;
  std::vector<std::vector<uint32_t>> ranks_by_host;
  for (const StepNode& node : step.nodes) {
    tasks.push_back(node.ranks.size());
    // Hosts are numbered in the order in which their first nodes appear.
    if (node.host == hosts.size()) {
      hosts.push_back(job.attempt->allocation->nodes[node.slot].node);
      ranks_by_host.emplace_back();
    }
    node.ranks.ForEach([&](uint32_t rank) { ranks_by_host[node.host].push_back(rank); });
  }
  for (std::vector<uint32_t>& ranks : ranks_by_host) std::ranges::sort(ranks);
  return {.label = step.label,
          .cpus_per_task = step.cpus_per_task,
          .ids_per_task = step.ids_per_task,
          .gpus_per_task = step.gpus_per_task,
          .time_limit = step.time_limit,
          .node_list = StepHostList(job, step),
          .nodes = static_cast<uint32_t>(step.nodes.size()),
          .tasks = step.Tasks(),
          .tasks_per_node = FoldCounts(tasks),
          .host_list = hosts.size() == step.nodes.size() ? "" : FoldHostList(hosts),
          .ranks = FoldRanks(ranks_by_host),
          .restart_count = step.restarts > 0 ? job.restarts + step.restarts : 0,
          .gpu_mix = step.gpu_mix};
}

StepPart PartOfStep(const Step& step, uint32_t node_id) {
  const StepNode& node = step.nodes[node_id];
  return {node_id, node.ranks, node.cpus, node.gpus, node.memory, node.gres};
}

std::vector<RankPattern> FoldRanks(const std::vector<std::vector<uint32_t>>& ranks_by_host) {
  std::vector<RankPattern> patterns;
  for (size_t host = 0; host < ranks_by_host.size(); ++host) {
    const std::optional<int32_t> shift =
        host == 0 ? std::nullopt : ShiftBetween(ranks_by_host[host - 1], ranks_by_host[host]);
    if (shift && (patterns.back().hosts == 1 || patterns.back().shift == *shift)) {
      ++patterns.back().hosts;
      patterns.back().shift = *shift;
    } else {
      patterns.push_back({.hosts = 1, .first_ranks = IndexSet::From(ranks_by_host[host])});
    }
  }
  return patterns;
}

std::vector<std::vector<uint32_t>> ExpandRanks(const std::vector<RankPattern>& patterns) {
  std::vector<std::vector<uint32_t>> ranks_by_host;
  for (const RankPattern& pattern : patterns) {
    for (uint32_t host = 0; host < pattern.hosts; ++host) {
      const uint32_t shift = host * static_cast<uint32_t>(pattern.shift);
      std::vector<uint32_t>& ranks = ranks_by_host.emplace_back();
      pattern.first_ranks.ForEach([&](uint32_t rank) { ranks.push_back(rank + shift); });
    }
  }
  return ranks_by_host;
}

std::string FoldCounts(const std::vector<uint32_t>& counts) {
  std::string text;
  for (auto first = counts.begin(); first != counts.end();) {
    const auto last =
        std::find_if(first, counts.end(), [first](uint32_t count) { return count != *first; });
    absl::StrAppend(&text, text.empty() ? "" : ",", *first);
    if (last - first > 1) absl::StrAppend(&text, "(x", last - first, ")");
    first = last;
  }
  return text;
}

}  // namespace weft
