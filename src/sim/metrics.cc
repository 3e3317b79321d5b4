#include "sim/metrics.h"

#include <bit>
#include <map>
#include <numeric>

namespace weft {
namespace {

using Fates = std::vector<const Fate*>;

double Seconds(Duration span) { return static_cast<double>(span.count()); }

Figures FiguresOf(std::string name, const Fates& fates, double cpu_seconds, double gpu_seconds) {
  constexpr Duration kShortest(10);
  Figures figures{std::move(name), std::ssize(fates)};
  std::vector<Duration> waits;
  for (const Fate* fate : fates) {
    waits.push_back(fate->Wait());
    figures.mean_wait += Seconds(fate->Wait());
    figures.mean_slowdown +=
        std::max(1.0, Seconds(fate->Wait() + fate->ran) / Seconds(std::max(fate->ran, kShortest)));
    figures.utilisation += fate->cpus * Seconds(fate->ran);
    figures.gpu_utilisation += static_cast<double>(fate->gpus) * Seconds(fate->ran);
  }
  std::ranges::sort(waits);
  figures.mean_wait /= static_cast<double>(figures.jobs);
  figures.mean_slowdown /= static_cast<double>(figures.jobs);
  figures.max_wait = waits.back();
  figures.p99_wait = waits[DivideUp(99 * figures.jobs, 100) - 1];
  figures.utilisation /= std::max(cpu_seconds, 1.0);
  figures.gpu_utilisation /= std::max(gpu_seconds, 1.0);
  return figures;
}

ForecastError ErrorOf(std::vector<double> errors) {
  if (errors.empty()) return {};
  std::ranges::sort(errors);
  return {std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(errors.size()),
          errors[errors.size() / 2]};
}

}  // namespace

Metrics MetricsOf(const Cluster& cluster, const Replay& replay) {
  Metrics metrics;
  for (const Node& node : cluster.nodes) {
    metrics.cpus += node.cpus;
    for (const Gres& gres : node.gres) metrics.gpus += gres.name == kGpu ? gres.count : 0;
  }
  Fates all;
  std::map<uint32_t, Fates> widths;
  std::map<std::string, Fates> users;
  std::map<std::string, Fates> partitions;
  std::vector<double> errors;
  std::vector<double> limit_errors;
  for (const Fate& fate : replay.fates) {
    for (Fates* group : {&all, &widths[(std::bit_width(fate.cpus - 1) + 1) / 2],
                         &users[fate.job->user], &partitions[fate.partition]})
      group->push_back(&fate);
    if (!fate.forecast || !fate.forecast_by_limits) continue;
    errors.push_back(Seconds(std::chrono::abs(*fate.forecast - fate.start)));
    limit_errors.push_back(Seconds(std::chrono::abs(*fate.forecast_by_limits - fate.start)));
  }
  const double span = Seconds(std::ranges::max_element(replay.fates, {}, &Fate::end)->end -
                              replay.fates.front().job->submit);
  const auto figures = [&](std::string name, const Fates& fates) {
    return FiguresOf(std::move(name), fates, static_cast<double>(metrics.cpus) * span,
                     static_cast<double>(metrics.gpus) * span);
  };
  metrics.all = figures("all", all);
  for (const auto& [power, fates] : widths) {
    const uint64_t most = uint64_t{1} << (2 * power);
    metrics.by_width.push_back(
        figures(power == 0 ? "1" : absl::StrCat((most / 4) + 1, "-", most), fates));
  }
  for (const auto& [name, fates] : users) metrics.by_user.push_back(figures(name, fates));
  std::ranges::stable_sort(metrics.by_user, std::greater(), &Figures::jobs);
  for (const auto& [name, fates] : partitions) metrics.by_partition.push_back(figures(name, fates));
  metrics.forecasts = std::ssize(errors);
  metrics.forecast_error = ErrorOf(std::move(errors));
  metrics.limit_error = ErrorOf(std::move(limit_errors));
  return metrics;
}

}  // namespace weft
