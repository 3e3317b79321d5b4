#include "query/usage_spans.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace weft {
namespace {

double LengthOf(const UsageSpan& span) {
  return static_cast<double>((span.end - span.start).count());
}

TresValues Scaled(TresValues tres, double factor) {
  for (TresValue& each : tres) each.value *= factor;
  return tres;
}

}  // namespace

std::vector<UsageSpan> SpansOf(const Job& job, Time now) {
  std::vector<UsageSpan> spans;
  if (job.is_in_purged_usage) return spans;
  const Time end = HasEnded(job.state) ? job.end_time : now;
  const Footprint& asked = job.requested;
  if (job.accrue_time != kNoTime)
    spans.push_back({UsageSpan::Kind::kWaiting, job.accrue_time,
                     job.attempt ? job.attempt->start_time : end,
                     Scaled(TresOf(asked.cpus, asked.total_memory, 0, asked.gres, {}),
                            std::max(job.array_tasks.size(), 1U))});
  if (!job.attempt || end <= job.attempt->start_time) return spans;
  // The record does not say when a job was suspended, so that time is spread evenly over the
  // attempt.
  const double running = static_cast<double>(job.Elapsed(now).count()) /
                         static_cast<double>((end - job.attempt->start_time).count());
  const auto add = [&](const Allocation& allocation, Time until) {
    spans.push_back({UsageSpan::Kind::kAllocated, job.attempt->start_time, until,
                     Scaled(TresOf(allocation), running), job.spec->account, job.spec->owner.user,
                     job.spec->owner.uid});
  };
  add(*job.attempt->RemainingAllocation(), end);
  const Allocation& whole = *job.attempt->allocation;
  const double billing_per_cpu = job.attempt->departures.empty() ? 0 : whole.billing / whole.Cpus();
  for (const auto& [slot, time, give_up_at, replaced_at] : job.attempt->departures) {
    if (replaced_at != kNoTime) continue;  // Its replacement is counted from the start.
    const NodeAllocation& held = whole.nodes[slot];
    add({.nodes = {held}, .billing = billing_per_cpu * held.cpus.size()}, std::min(time, end));
  }
  return spans;
}

UsageSpan SpanOf(const Outage& outage) {
  return {outage.planned ? UsageSpan::Kind::kPlannedDown : UsageSpan::Kind::kDown, outage.start,
          outage.end, outage.tres};
}

void MergeSpans(std::vector<UsageSpan>& spans) {
  constexpr Duration kQuarter = std::chrono::minutes(15);
  // The amounts of these are in TRES-seconds.
  std::map<std::tuple<UsageSpan::Kind, std::string, std::string, Uid, Time, Time>, UsageSpan> sums;
  for (const UsageSpan& span : spans) {
    if (span.end <= span.start || span.tres.empty()) continue;
    const Time quarter = span.start - (span.start.time_since_epoch() % kQuarter);
    const bool is_short = span.end <= quarter + kQuarter;
    const auto [entry, is_new] = sums.try_emplace(
        {span.kind, span.account, span.user, span.uid, is_short ? quarter : span.start,
         is_short ? quarter + kQuarter : span.end},
        span);
    UsageSpan& sum = entry->second;
    if (is_new) sum.tres.clear();
    sum.start = std::min(sum.start, span.start);
    sum.end = std::max(sum.end, span.end);
    AddTres(sum.tres, span.tres, LengthOf(span));
  }
  spans.clear();
  for (auto& [key, sum] : sums) {
    sum.tres = Scaled(std::move(sum.tres), 1 / LengthOf(sum));
    spans.push_back(std::move(sum));
  }
}

}  // namespace weft
