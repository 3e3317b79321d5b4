#include "cli/weft/web/pages.h"

#include <numeric>

#include "absl/strings/match.h"
#include "base/text.h"
#include "cli/format/allowances.h"
#include "cli/format/job_text.h"
#include "cli/format/node_text.h"
#include "cli/format/usage_totals.h"
#include "cli/weft/web/charts.h"

namespace weft {
namespace {

Json JsonOf(const NodeTotals& totals) {
  Json json;
  for (const Gauge& gauge : {totals.cpus, totals.memory, totals.gpus})
    json.push_back(Json::array({gauge.used, gauge.total}));
  return json;
}

bool IsIn(const Job& job, Text partition) {
  return partition.empty() ||
         (job.attempt ? job.attempt->allocation->partition == partition
                      : std::ranges::count(job.request->partitions, partition) > 0);
}

void AddAccounts(const AccountListing& listing, Json& json) {
  for (const ShareView& view : listing.associations) {
    if (view.entity.kind != EntityKind::kAccount || !view.shows_usage) continue;
    if (view.depth > 0)
      json["shares"].push_back({{"account", view.entity.name},
                                {"depth", view.depth},
                                {"share", view.normal_shares},
                                {"usage", view.effective_usage}});
    for (const TresValue& allocation : AllocationsOf(view)) {
      const Allowance each = AllowanceOf(view, allocation);
      json["balances"].push_back({{"account", view.entity.name},
                                  {"unit", each.unit},
                                  {"allowed", each.allowed},
                                  {"used", each.used}});
    }
  }
}

// Where the timeline ends: late enough to show most of the jobs ending.
Time HorizonOf(const DashboardData& data, Text partition, Time now) {
  constexpr size_t kLookedAt = 200;
  std::vector<Time> ends = {now + std::chrono::minutes(30)};
  for (size_t waiting = 0; const JobView* view : data.queue) {
    if (IsIn(view->job, partition) &&
        (view->job.attempt || (!view->expected_nodes.empty() && ++waiting <= kLookedAt)))
      ends.push_back(EndTime(*view, now));
  }
  std::ranges::sort(ends);
  return std::clamp<Time>(ends[ends.size() * 9 / 10], now + std::chrono::minutes(30),
                          now + std::chrono::days(7));
}

Json PlanOf(const DashboardData& data, Text partition) {
  const ClusterView& cluster = data.cluster;
  const Time now = data.listing.header.now;
  const Time until = HorizonOf(data, partition, now);
  TimelineChart chart(now - ((until - now) / 16), until);
  std::map<std::string, uint32_t> cpus;
  for (const NodeView& view : cluster.nodes) cpus[view.node.name] = view.node.cpus;
  const auto add = [&](const TimelineChart::Block& block, const std::string& node, double held) {
    if (const auto found = cpus.find(node); found != cpus.end())
      chart.Add(block, node, held / found->second);
  };
  const auto block_of = [now](Text kind, const JobView& view) {
    return TimelineChart::Block{
        kind, view.job.Label(),
        absl::StrCat(view.job.spec->name, " of ", view.job.spec->owner.user), StartTime(view),
        view.job.time_limit < kUnlimited ? EndTime(view, now) : kNever};
  };
  std::map<std::string, JobId> oldest;  // The oldest waiting job in each partition.
  for (const JobView* view : data.queue) {
    if (view->job.attempt || view->expected_nodes.empty()) continue;
    for (const std::string& name : view->job.request->partitions)
      oldest[name] =
          std::min(oldest.try_emplace(name, view->job.id).first->second, view->job.SubmissionId());
  }
  for (const JobView* view : data.queue) {
    const Job& job = view->job;
    if (!job.attempt || !IsIn(job, partition)) continue;
    const auto waiting = oldest.find(job.attempt->allocation->partition);
    const auto block = block_of(
        waiting != oldest.end() && waiting->second < job.SubmissionId() ? "backfilled" : "running",
        *view);
    const std::shared_ptr<const Allocation> still_held = job.attempt->HeldAllocation();
    for (const NodeAllocation& held : still_held->nodes) add(block, held.node, held.cpus.size());
  }
  for (const Reservation& each : cluster.reservations) {
    if (!partition.empty() && !each.partition.empty() && each.partition != partition) continue;
    const TimelineChart::Block block{"reservation", each.is_lease ? each.users.front() : each.name,
                                     each.is_lease      ? "lease"
                                     : each.maintenance ? "maintenance"
                                                        : "reservation",
                                     each.start, each.end};
    for (const ReservedNode& node : each.nodes)
      add(block, node.name,
          node.socket_cpus.empty()
              ? UINT32_MAX
              : std::accumulate(node.socket_cpus.begin(), node.socket_cpus.end(), 0.0));
  }
  for (const JobView* view : data.queue) {
    if (view->expected_nodes.empty() || view->expected_start >= until ||
        !IsIn(view->job, partition))
      continue;
    const Words nodes = ExpandHostList(view->expected_nodes).value_or(Words());
    const auto block = block_of(view->start_is_reserved ? "reserved" : "forecast", *view);
    for (const std::string& node : nodes)
      add(block, node,
          view->job.request->exclusive
              ? UINT32_MAX
              : view->job.requested.cpus / static_cast<double>(nodes.size()));
  }
  return chart.ToJson();
}

}  // namespace

std::string ClusterPage(const DashboardData& data, Text partition) {
  const ClusterView& cluster = data.cluster;
  const NodeTotals totals = TotalsOf(cluster);
  Json json = {{"name", cluster.header.name},
               {"now", UnixSeconds(cluster.header.now)},
               {"totals", JsonOf(totals)}};
  int64_t running = 0;
  int64_t waiting = 0;
  for (const JobView& view : data.listing.jobs)
    (view.job.attempt ? running : waiting) += std::max(view.job.array_tasks.size(), 1U);
  json["running"] = running;
  json["waiting"] = waiting;
  json["nodes"] = json["partitions"] = json["leases"] = json["shares"] = json["balances"] =
      Json::array();
  for (const NodeView& view : cluster.nodes) {
    NodeTotals own;
    own.Add(view);
    json["nodes"].push_back(
        {view.node.name, ShowNodeState(view, false).text, NodeReason(view), JsonOf(own)});
  }
  for (const auto& [each, visible] : cluster.partitions) {
    if (visible)
      json["partitions"].push_back({{"name", each.name},
                                    {"state", std::string(PartitionStateName(each.state))},
                                    {"nodes", each.nodes},
                                    {"totals", JsonOf(TotalsOf(cluster, &each))}});
  }
  for (const Reservation& lease : cluster.reservations) {
    if (lease.is_lease)
      json["leases"].push_back({{"nodes", lease.HostList()},
                                {"user", lease.users.front()},
                                {"since", UnixSeconds(lease.start)},
                                {"comment", lease.comment}});
  }
  AddAccounts(data.accounts, json);
  json["timeline"] = PlanOf(data, partition);
  if (data.series) json["series"] = ToJson(*data.series, totals.cpus.total);
  return DumpForPage(std::move(json));
}

std::string QueuePage(const DashboardData& data, Text partition, Text search, size_t offset) {
  constexpr size_t kRows = 15;
  Json rows = Json::array();
  size_t matches = 0;
  for (const JobView* view : data.queue) {
    const Job& job = view->job;
    const auto holds = [search](Text text) { return absl::StrContains(text, search); };
    if (!IsIn(job, partition) || (!holds(job.spec->name) && !holds(job.spec->owner.user) &&
                                  !holds(view->reason) && !holds(job.Label())))
      continue;
    if (matches++ < offset || rows.size() == kRows) continue;
    const Tres tres = HeldTres(job);
    rows.push_back({{"id", job.id.value()},
                    {"job", job.Label()},
                    {"name", job.spec->name},
                    {"user", job.spec->owner.user},
                    {"partition", job.Partitions()},
                    {"state", std::string(StateName(job.state))},
                    {"cpus", tres.cpus},
                    {"gpus", CountGpus(tres.gres)},
                    {"memory", tres.memory.value()},
                    {"limit", job.time_limit < kUnlimited ? job.time_limit.count() : 0},
                    {"start", UnixSeconds(StartTime(*view))},
                    {"reason", view->reason},
                    {"nodes", NodeList(job)}});
  }
  return DumpForPage({{"total", matches}, {"page", kRows}, {"jobs", rows}});
}

}  // namespace weft
