#include "absl/strings/str_format.h"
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

// `write` turns a value into the metric's unit.
void AppendMetric(std::string& text, Text name, Text type, Text help, const Samples& samples,
                  std::string (*write)(int64_t)) {
  absl::StrAppend(&text, "# HELP weft_", name, " ", help, "\n# TYPE weft_", name, " ", type, "\n");
  for (const auto& [labels, value] : samples)
    absl::StrAppend(&text, "weft_", name, labels.empty() ? "" : "{" + labels + "}", " ",
                    write(value), "\n");
}

std::string AsCount(int64_t value) { return absl::StrCat(value); }
std::string AsSeconds(int64_t micros) {
  return absl::StrFormat("%.6f", static_cast<double>(micros) / 1e6);
}

void Append(std::string& text, Text name, Text help, const Samples& samples) {
  AppendMetric(text, name, "gauge", help, samples, AsCount);
}

void AppendCounter(std::string& text, Text name, Text help, const Samples& samples) {
  AppendMetric(text, absl::StrCat(name, "_total"), "counter", help, samples, AsCount);
}

Samples OneSample(uint64_t value) { return {{"", static_cast<int64_t>(value)}}; }

Samples SamplesOf(const google::protobuf::RepeatedPtrField<v1::JobCount>& counts) {
  Samples samples;
  for (const v1::JobCount& each : counts) {
    const auto state = std::min(static_cast<JobState>(each.state()), JobState::kSpecialExit);
    samples[Label("state", StateName(state))] += static_cast<int64_t>(each.count());
  }
  return samples;
}

// Appends how often, for how long in all, and for how long at most something has been done.
void AppendTimings(std::string& text, Text name, Text plural, Text what,
                   const std::map<std::string, v1::Timing>& timings) {
  Samples counts;
  Samples totals;
  Samples longest;
  for (const auto& [labels, timing] : timings) {
    counts[labels] = static_cast<int64_t>(timing.count());
    totals[labels] = static_cast<int64_t>(timing.total());
    longest[labels] = static_cast<int64_t>(timing.longest());
  }
  AppendCounter(text, plural, absl::StrCat("The number of ", what, "."), counts);
  AppendMetric(text, absl::StrCat(name, "_seconds_total"), "counter",
               absl::StrCat("The time spent on ", what, "."), totals, AsSeconds);
  AppendMetric(text, absl::StrCat(name, "_longest_seconds"), "gauge",
               absl::StrCat("The longest of the ", what, "."), longest, AsSeconds);
}

void AppendClusterTotals(std::string& text, const v1::ClusterTotals& totals) {
  Append(text, "cluster_jobs", "All jobs and tasks of arrays that have not ended.",
         SamplesOf(totals.jobs()));
  Append(text, "cluster_longest_wait_seconds", "The longest wait among all eligible jobs.",
         {{"", totals.longest_wait()}});
  Append(text, "cluster_nodes", "All nodes.",
         {{Label("state", "up"), totals.nodes_up()},
          {Label("state", "down"), totals.nodes_down()},
          {Label("state", "drained"), totals.nodes_drained()},
          {Label("state", "powered_down"), totals.nodes_powered_down()},
          {Label("state", "not_responding"), totals.nodes_not_responding()}});
  const auto append = [&text](Text name, const v1::ResourceTotal& sum, int64_t unit) {
    Append(text, name, "The total for all nodes.",
           {{Label("state", "allocated"), sum.allocated() * unit},
            {Label("state", "unallocated"), (sum.total() - sum.allocated()) * unit}});
  };
  append("cluster_cpus", totals.cpus(), 1);
  append("cluster_memory_bytes", totals.memory(), Mib(1).bytes());
  append("cluster_gpus", totals.gpus(), 1);
}

void AppendScheduler(std::string& text, const v1::Statistics& all) {
  AppendCounter(text, "submitted_jobs", "Jobs submitted.", OneSample(all.jobs_submitted()));
  AppendCounter(text, "started_jobs", "Jobs started.", OneSample(all.jobs_started()));
  AppendCounter(text, "backfilled_jobs", "Jobs started ahead of a waiting job.",
                OneSample(all.jobs_backfilled()));
  AppendCounter(text, "ended_jobs", "Jobs ended.", SamplesOf(all.jobs_ended()));
  const v1::PassStatistics& passes = all.passes();
  AppendTimings(text, "scheduler_pass", "scheduler_passes", "passes of the scheduler",
                {{"", passes.timing()}});
  AppendCounter(text, "scheduler_passes_out_of_budget", "Passes that left work to the next.",
                OneSample(passes.out_of_budget()));
  AppendCounter(text, "scheduler_visits", "Jobs looked at by passes.",
                OneSample(passes.total_depth()));
  Append(text, "scheduler_planned_starts", "Waiting jobs for which room is kept.",
         OneSample(passes.last_planned_starts()));
}

void AppendService(std::string& text, const v1::Statistics& all) {
  std::map<std::string, v1::Timing> calls;
  Samples failures;
  for (const v1::CallStatistics& method : all.methods()) {
    calls[Label("method", method.name())] = method.timing();
    failures[Label("method", method.name())] = static_cast<int64_t>(method.failures());
  }
  AppendTimings(text, "call", "calls", "calls from clients", calls);
  AppendCounter(text, "failed_calls", "Calls that were refused or failed.", failures);
  Append(text, "open_calls", "Calls being served.", OneSample(all.open_calls()));
  Append(text, "queued_events", "Requests and reports that wait for the next commit.",
         OneSample(all.queued_events()));
  Append(text, "queued_orders", "Orders not yet sent to agents.", OneSample(all.queued_orders()));
  Append(text, "agents", "Connected agents.", OneSample(all.agents()));
  AppendTimings(text, "commit", "commits", "commits", {{"", all.commits()}});
  AppendCounter(text, "failed_commits", "Commits that failed.", OneSample(all.failed_commits()));
  Append(text, "database_bytes", "The space in use in the database.",
         OneSample(all.database_bytes()));
}

void AppendControllers(std::string& text, const v1::Controllers& controllers) {
  Samples up;
  Samples leads;
  Samples batches;
  Samples seconds;
  for (const v1::ControllerStatus& each : controllers.all()) {
    const std::string label = Label("controller", each.name());
    up[label] = each.is_up() ? 1 : 0;
    leads[label] = each.leads() ? 1 : 0;
    if (each.heard_at() == 0) continue;
    batches[label] = static_cast<int64_t>(each.lag_batches());
    seconds[label] = each.lag();
  }
  Append(text, "controller_up", "Whether the controller leads, or reports to the leader.", up);
  Append(text, "controller_leads", "Whether the controller leads.", leads);
  Append(text, "standby_lag_batches", "The batches that the standby lacks.", batches);
  Append(text, "standby_lag_seconds", "The time since the standby had every batch.", seconds);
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
  if (!data.statistics.has_totals()) return text;
  AppendClusterTotals(text, data.statistics.totals());
  AppendScheduler(text, data.statistics);
  AppendService(text, data.statistics);
  AppendControllers(text, data.controllers);
  return text;
}

}  // namespace weft
