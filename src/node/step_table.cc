#include "node/step_table.h"

#include <algorithm>
#include <utility>

namespace weft {

void RunTable::Adopt(RunId run, std::optional<RunResult> result) {
  runs_[run].result = std::move(result);
}

bool RunTable::EarlierAttemptRuns(RunId run) const {
  return std::any_of(runs_.lower_bound({run.job, 0}), runs_.lower_bound({run.job, run.attempt}),
                     [](const auto& entry) { return !entry.second.result; });
}

Duties RunTable::Accept(Order order) {
  if (order.epoch < epoch_) return {};  // From a controller that has been replaced.
  epoch_ = order.epoch;
  if (order.kind > OrderKind::kEcho) return {};  // Of a later release.
  if (order.kind == OrderKind::kSetUp || order.kind == OrderKind::kEcho)
    return {.orders = {std::move(order)}};
  const RunId run = order.run;
  const auto known = runs_.find(run);
  // Only a launch may be of a new run, and only a run that has ended may be forgotten.
  if ((order.kind == OrderKind::kLaunch) != (known == runs_.end())) return {};
  Entry& entry = runs_[run];
  if ((order.kind == OrderKind::kForget) != entry.result.has_value()) return {};

  if (order.kind == OrderKind::kForget) {
    runs_.erase(run);
  } else if (order.kind == OrderKind::kStop && !entry.deferred.empty()) {
    return Ended(run, {.stopped = true});
  } else if (!entry.deferred.empty() ||
             (order.kind == OrderKind::kLaunch && EarlierAttemptRuns(run))) {
    entry.deferred.push_back(std::move(order));
    return {};
  }
  return {.orders = {std::move(order)}};
}

Duties RunTable::Ended(RunId run, RunResult result, Remedy remedy) {
  Duties duties{.reports = {{run, result, remedy}}};
  runs_[run] = {.result = std::move(result), .remedy = remedy};
  for (auto later = runs_.upper_bound(run); later != runs_.end() && later->first.job == run.job;
       ++later) {
    if (!later->second.deferred.empty() && !EarlierAttemptRuns(later->first)) {
      std::ranges::move(std::exchange(later->second.deferred, {}),
                        std::back_inserter(duties.orders));
    }
  }
  std::ranges::stable_partition(duties.orders,
                                [](const Order& order) { return order.run.step == kKeeper; });
  return duties;
}

std::vector<RunId> RunTable::Known() const {
  std::vector<RunId> runs;
  runs.reserve(runs_.size());
  for (const auto& [run, entry] : runs_) runs.push_back(run);
  return runs;
}

std::vector<Report> RunTable::Unacknowledged() const {
  std::vector<Report> reports;
  for (const auto& [run, entry] : runs_) {
    if (entry.result) reports.push_back({run, *entry.result, entry.remedy});
  }
  return reports;
}

}  // namespace weft
