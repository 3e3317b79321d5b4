#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "cli/format/node_text.h"
#include "cli/format/usage_totals.h"
#include "cli/weft/web/pages.h"

namespace weft {
namespace {

// The values of one metric, by their labels.
using Samples = std::map<std::string, int64_t>;

std::string Label(Text name, Text value) {
  return absl::StrCat(
      name, "=\"", absl::StrReplaceAll(Printable(value), {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

void Append(std::string& text, Text name, Text help, const Samples& samples) {
  absl::StrAppend(&text, "# HELP weft_", name, " ", help, "\n# TYPE weft_", name, " gauge\n");
  for (const auto& [labels, value] : samples)
    absl::StrAppend(&text, "weft_", name, "{", labels, "} ", value, "\n");
}

}  // namespace

std::string MetricsPage(const DashboardData& data) {
  const ClusterView& cluster = data.cluster;
  std::string text;
  Samples nodes;
  for (const NodeView& view : cluster.nodes)
    ++nodes[Label("state", view.responding ? ShowNodeState(view, false).text : "not_responding")];
  Append(text, "nodes", "Nodes in each state.", nodes);

  const std::initializer_list<std::tuple<Text, Gauge NodeTotals::*, int64_t>> resources = {
      {"cpus", &NodeTotals::cpus, 1},
      {"memory_bytes", &NodeTotals::memory, Mib(1).bytes()},
      {"gpus", &NodeTotals::gpus, 1}};
  for (const auto& [name, member, unit] : resources) {
    Samples all;
    Samples by_partition;
    const auto add = [unit = unit](Samples& samples, const std::string& labels,
                                   const Gauge& gauge) {
      samples[labels + Label("state", "allocated")] = gauge.used * unit;
      samples[labels + Label("state", "unallocated")] = (gauge.total - gauge.used) * unit;
    };
    add(all, "", TotalsOf(cluster).*member);
    for (const auto& [partition, visible] : cluster.partitions) {
      if (visible)
        add(by_partition, Label("partition", partition.name) + ",",
            TotalsOf(cluster, &partition).*member);
    }
    Append(text, name, "The total for the whole cluster.", all);
    Append(text, absl::StrCat("partition_", name),
           "The total for each partition's nodes, which other partitions may share.", by_partition);
  }

  std::map<std::tuple<std::string, JobState, Text>, int64_t> counts;
  Samples longest;
  for (const JobView& view : data.listing.jobs) {
    const Job& job = view.job;
    counts[{job.Partitions(), job.state, Text(view.reason).substr(0, view.reason.find(','))}] +=
        std::max(job.array_tasks.size(), 1U);
    if (job.attempt || job.accrue_time == kNoTime) continue;
    int64_t& wait = longest[Label("partition", job.Partitions())];
    wait = std::max(wait, (data.listing.header.now - job.accrue_time).count());
  }
  Samples jobs;
  for (const auto& [kind, count] : counts) {
    const auto& [partition, state, reason] = kind;
    jobs[absl::StrCat(Label("partition", partition), ",", Label("state", StateName(state)), ",",
                      Label("reason", reason))] = count;
  }
  Append(text, "jobs", "Jobs and tasks of arrays that have not ended.", jobs);
  Append(text, "longest_wait_seconds",
         "The longest wait among the jobs that are eligible to start.", longest);
  return text;
}

}  // namespace weft
