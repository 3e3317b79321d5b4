#include <algorithm>
#include <map>

#include "policy/access.h"
#include "query/queries.h"
#include "query/usage_spans.h"

namespace weft {
namespace {

// TRES-seconds, summed for each hour of the report. Idle resources count as planned only in the
// hours in which jobs were waiting, so one total for the period would not do.
class Hours {
 public:
  Hours(Time since, Time until)
      : since_(since),
        until_(until),
        length_(std::max<Duration>(std::chrono::hours(1), (until - since) / kMost)),
        sums_(((until - since) / length_) + 1) {}

  void Add(Time from, Time to, const TresValues& tres, double factor = 1) {
    for (from = std::max(from, since_), to = std::min(to, until_); from < to;) {
      const int64_t hour = (from - since_) / length_;
      const Time end = std::min(to, since_ + ((hour + 1) * length_));
      AddTres(sums_[hour], tres, factor * static_cast<double>((end - from).count()));
      from = end;
    }
  }

  // Subtracts each hour's sum from the same hour of `room`, as far as `room` has any left. Returns
  // the total that was subtracted.
  TresValues TakeFrom(Hours& room) const {
    TresValues total;
    for (size_t hour = 0; hour < sums_.size(); ++hour) {
      for (TresValue& left : room.sums_[hour]) {
        const double taken = std::min(ValueOf(sums_[hour], left.name), left.value);
        left.value -= taken;
        AddTres(total, left.name, taken);
      }
    }
    return total;
  }

 private:
  // A period of more hours than this, which is over a year, is divided into longer intervals.
  static constexpr int64_t kMost = 10'000;
  Time since_;
  Time until_;
  Duration length_;
  std::vector<TresValues> sums_;
};

class Reporter {
 public:
  Reporter(const QueryContext& context, Time since, Time until)
      : context_(context),
        report_{since, until},
        allocated_(since, until),
        waiting_(since, until),
        down_(since, until),
        maintenance_(since, until) {}

  void Add(const Job& job) {
    for (const UsageSpan& span : SpansOf(job, context_.now)) Add(span);
  }

  void Add(const UsageSpan& span) {
    switch (span.kind) {
      case UsageSpan::Kind::kAllocated:
        return AddAllocated(span);
      case UsageSpan::Kind::kWaiting:
        return waiting_.Add(span.start, span.end, span.tres);
      case UsageSpan::Kind::kDown:
        return down_.Add(span.start, span.end, span.tres);
      case UsageSpan::Kind::kPlannedDown:
        return maintenance_.Add(span.start, span.end, span.tres);
    }
  }

  UsageReport Finish(const std::vector<Outage>& outages) && {
    for (const Outage& outage : outages) Add(SpanOf(outage));
    for (auto& [who, tres] : used_)
      report_.records.push_back(
          {.account = who.first, .user = who.second, .used = {.tres = std::move(tres)}});
    TresValues capacity;
    for (const Node& node : context_.snapshot.cluster().nodes)
      AddTres(capacity, node.Capacity(), 1);
    const Time first = std::clamp(context_.snapshot.began, report_.since, report_.until);
    AddTres(report_.capacity, capacity, static_cast<double>((report_.until - first).count()));
    Hours room(report_.since, report_.until);

    room.Add(first, report_.until, capacity);

    allocated_.TakeFrom(room);
    report_.planned_down = maintenance_.TakeFrom(room);
    report_.down = down_.TakeFrom(room);
    report_.planned = waiting_.TakeFrom(room);
    return std::move(report_);
  }

 private:
  void AddAllocated(const UsageSpan& span) {
    const auto within = static_cast<double>(
        (std::min(span.end, report_.until) - std::max(span.start, report_.since)).count());
    if (within <= 0) return;
    allocated_.Add(span.start, span.end, span.tres);
    AddTres(report_.allocated, span.tres, within);
    const Privacy& privacy = context_.snapshot.cluster().settings.privacy;
    if (!(privacy.usage || privacy.users || privacy.accounts) ||
        HasSayOver(context_.caller,
                   JobOf({.uid = span.uid, .user = span.user, .account = span.account})))
      AddTres(used_[{span.account, span.user}], span.tres, within);
  }

  const QueryContext& context_;
  UsageReport report_;
  Hours allocated_;
  Hours waiting_;
  Hours down_;
  Hours maintenance_;
  std::map<std::pair<std::string, std::string>, TresValues> used_;
};

}  // namespace

absl::StatusOr<UsageReport> ReportUsage(const QueryContext& context, const UsageQuery& query,
                                        HistoryReader history, std::vector<Outage> outages,
                                        PurgedUsageReader purged) {
  const Snapshot& live = context.snapshot;
  if (query.since < kNoTime || query.since > query.until)
    return Invalid("Invalid time specified: the start is after the end");
  const Time until = std::min(query.until, context.now);
  Reporter reporter(context, std::min(query.since, until), until);
  WEFT_RETURN_IF_ERROR(
      history({.sequence = live.sequence, .ended_since = query.since, .earlier_runs = true},
              [&reporter](const Job& job) {
                reporter.Add(job);
                return true;
              }));
  WEFT_RETURN_IF_ERROR(purged(query, [&reporter](const UsageSpan& span) { reporter.Add(span); }));
  live.jobs.ForEach([&reporter](const JobEntry& entry) { reporter.Add(entry.job); });
  for (NodeIndex index = 0; index < live.cluster().nodes.size(); ++index) {
    if (const std::optional<NodeCause>& cause = live.node(index).record.cause())
      outages.push_back({cause->since, context.now, live.cluster().nodes[index].Capacity()});
  }
  for (const Reservation& reservation : *live.reservations) {
    if (reservation.maintenance)
      outages.push_back(
          {reservation.start, reservation.end, TresOf(live.cluster(), reservation), true});
  }
  return std::move(reporter).Finish(outages);
}

}  // namespace weft
