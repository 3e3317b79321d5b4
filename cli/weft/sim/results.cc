#include "cli/weft/sim/results.h"

#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "cli/client/console.h"
#include "cli/format/table.h"
#include "cli/weft/web/charts.h"
#include "model/reservation.h"

namespace weft {
namespace {

using absl::StrCat;
using absl::StrFormat;

std::string Span(double seconds) { return FormatCompact(Duration(std::llround(seconds))); }
std::string Percent(double part) { return StrFormat("%.1f%%", 100 * part); }

// Rounds to `places` decimal places.
double Rounded(double value, int places) { return std::stod(StrFormat("%.*f", places, value)); }

// Prints one table, in which each cell has a figure for each side.
void PrintGroups(Text heading, std::span<const Side> sides,
                 std::vector<Figures> Metrics::* groups) {
  constexpr size_t kMostRows = 12;
  const std::vector<Figures>& named = sides.front().metrics.*groups;
  if (named.size() < 2) return;
  std::vector<Words> rows;
  for (const Figures& group : std::span(named).first(std::min(named.size(), kMostRows))) {
    Words& row = rows.emplace_back(Words{group.name, "", "", "", "", ""});
    for (const Side& side : sides) {
      const auto own = std::ranges::find(side.metrics.*groups, group.name, &Figures::name);
      const Words cells =
          own == (side.metrics.*groups).end()
              ? Words(row.size() - 1, "-")
              : Words{StrCat(own->jobs), Span(own->mean_wait), FormatCompact(own->max_wait),
                      StrFormat("%.1f", own->mean_slowdown), Percent(own->utilisation)};
      for (size_t i = 0; i < cells.size(); ++i)
        absl::StrAppend(&row[i + 1], row[i + 1].empty() ? "" : " | ", cells[i]);
    }
  }
  PrintLine();
  PrintFitted({heading, ">JOBS", ">MEAN WAIT", ">LONGEST WAIT", ">SLOWDOWN", ">UTILISATION"}, rows);
  if (named.size() > kMostRows)
    PrintLine("and ", named.size() - kMostRows, " more, which --json lists");
}

void AddFigures(const Figures& figures, Json& json) {
  json["jobs"] = figures.jobs;
  json["mean_wait_s"] = Rounded(figures.mean_wait, 2);
  json["mean_bounded_slowdown"] = Rounded(figures.mean_slowdown, 3);
  json["max_wait_s"] = figures.max_wait.count();
  json["p99_wait_s"] = figures.p99_wait.count();
  json["utilisation"] = Rounded(figures.utilisation, 4);
}

Json JsonOf(const Side& side, const Workload& workload) {
  const Metrics& metrics = side.metrics;
  Json json = {{"policy", std::string(kPolicyNames.at(static_cast<size_t>(side.policy)))},
               {"procs", metrics.cpus},
               {"jobs", 0},
               {"skipped", side.skipped}};
  AddFigures(metrics.all, json);
  json["title"] = side.title;
  json["malformed"] = workload.malformed;
  json["not_run"] = side.replay.lost;
  if (metrics.gpus > 0) json["gpu_utilisation"] = Rounded(metrics.all.gpu_utilisation, 4);
  if (metrics.forecasts > 0)
    json["forecasts"] = {{"jobs", metrics.forecasts},
                         {"mean_error_s", Rounded(metrics.forecast_error.mean, 0)},
                         {"median_error_s", metrics.forecast_error.median},
                         {"mean_error_from_limits_s", Rounded(metrics.limit_error.mean, 0)},
                         {"median_error_from_limits_s", metrics.limit_error.median}};
  for (const auto& [key, groups] : {std::pair("by_width", &metrics.by_width),
                                    {"by_partition", &metrics.by_partition},
                                    {"by_user", &metrics.by_user}}) {
    for (const Figures& group : *groups)
      AddFigures(group, json[key].emplace_back(Json{{"name", group.name}}));
  }
  return json;
}

Series SeriesOf(const Replay& replay, Time first, Time last) {
  constexpr size_t kSteps = 120;
  Series series(first, last, kSteps);
  for (const JobOutcome& outcome : replay.outcomes)
    series.Add({outcome.job->submit, outcome.start, outcome.end, outcome.cpus});
  return series;
}

// A window that starts when the most jobs were waiting, and is as long as the chart can show.
Window BusiestStretch(const Replay& replay, const Series& series) {
  constexpr size_t kStarts = 150;
  const std::vector<double> waiting = series.WaitingJobs();
  const Time from =
      series.from() + (series.step() * (std::ranges::max_element(waiting) - waiting.begin()));
  std::vector<std::pair<Time, Time>> spans;
  for (const JobOutcome& outcome : replay.outcomes) {
    if (outcome.start >= from) spans.emplace_back(outcome.start, outcome.end);
  }
  std::ranges::sort(spans);
  Time until = from + series.step();
  for (const auto& [start, end] : spans) until = std::max(until, end);
  return {from,
          spans.size() > kStarts && spans[kStarts].first > from ? spans[kStarts].first : until};
}

Json TimelineOf(const Side& side, Window window) {
  TimelineChart chart(window.start, window.end);
  Time latest;  // The latest start among the jobs submitted earlier.
  for (const JobOutcome& outcome : side.replay.outcomes) {
    const bool overtook = outcome.start < latest;
    latest = std::max(latest, outcome.start);
    if (!window.Overlaps({outcome.start, outcome.end})) continue;
    const TimelineChart::Block block{overtook ? "backfilled" : "running", outcome.job->label,
                                     StrCat(outcome.job->user, ", ", Plural(outcome.cpus, "CPU"),
                                            ", waited ", FormatCompact(outcome.Wait())),
                                     outcome.start, outcome.end};
    for (const auto& [index, cpus] : outcome.nodes)
      chart.Add(block, side.cluster.nodes[index].name,
                static_cast<double>(cpus) / side.cluster.nodes[index].cpus);
  }
  return chart.ToJson();
}

}  // namespace

void PrintTables(std::span<const Side> sides) {
  std::vector<Words> rows;
  const auto add = [&](Text name, absl::FunctionRef<std::string(const Side&)> figure) {
    rows.push_back({std::string(name)});
    for (const Side& side : sides) rows.back().push_back(figure(side));
  };
  using S = const Side&;
  add("Jobs", [](S side) { return StrCat(side.metrics.all.jobs); });
  add("Skipped", [](S side) { return StrCat(side.skipped); });
  add("Mean wait", [](S side) { return Span(side.metrics.all.mean_wait); });
  add("99th percentile of waits", [](S side) { return FormatCompact(side.metrics.all.p99_wait); });
  add("Longest wait", [](S side) { return FormatCompact(side.metrics.all.max_wait); });
  add("Mean bounded slowdown",
      [](S side) { return StrFormat("%.2f", side.metrics.all.mean_slowdown); });
  add("CPU utilisation", [](S side) { return Percent(side.metrics.all.utilisation); });
  if (sides.front().metrics.gpus > 0)
    add("GPU utilisation", [](S side) { return Percent(side.metrics.all.gpu_utilisation); });
  if (sides.front().metrics.forecasts > 0) {
    add("Mean error of forecasts", [](S side) { return Span(side.metrics.forecast_error.mean); });
    add("  from time limits", [](S side) { return Span(side.metrics.limit_error.mean); });
    add("Median error of forecasts",
        [](S side) { return Span(side.metrics.forecast_error.median); });
    add("  from time limits", [](S side) { return Span(side.metrics.limit_error.median); });
  }
  Words headings = {""};
  for (const Side& side : sides) headings.push_back(">" + Printable(side.title));
  PrintFitted({headings.begin(), headings.end()}, rows);
  PrintGroups("CPUS", sides, &Metrics::by_width);
  PrintGroups("PARTITION", sides, &Metrics::by_partition);
  PrintGroups("USER", sides, &Metrics::by_user);
}

void PrintJson(std::span<const Side> sides, const Workload& workload) {
  for (const Side& side : sides) PrintLine(Dump(JsonOf(side, workload)));
}

std::string HtmlReport(std::span<const Side> sides, const Workload& workload, Text source) {
  Time last;
  for (const Side& side : sides)
    last =
        std::max(last, std::ranges::max_element(side.replay.outcomes, {}, &JobOutcome::end)->end);
  const Time first = workload.jobs.front().submit;
  const Window window =
      BusiestStretch(sides.front().replay, SeriesOf(sides.front().replay, first, last));
  Json data = {{"source", std::string(source)}, {"sides", Json::array()}};
  for (const Side& side : sides) {
    Json& json = data["sides"].emplace_back(JsonOf(side, workload));
    json["series"] = ToJson(SeriesOf(side.replay, first, last), side.metrics.cpus);
    json["timeline"] = TimelineOf(side, window);
  }
  // Escape '<', so that no text from a trace can close the HTML element that holds the data.
  const std::string safe = absl::StrReplaceAll(DumpForPage(std::move(data)), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(Asset("report.html"),
                             {{"{{style}}", Asset("weft.css")},
                              {"{{data}}", safe},
                              {"{{script}}", StrCat(Asset("charts.js"), Asset("report.js"))}});
}

}  // namespace weft
