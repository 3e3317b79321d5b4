#include "node/step_table.h"

#include <algorithm>
#include <utility>

namespace weft {

void StepTable::Adopt(StepId step_id, std::optional<StepResult> result) {
  steps_[step_id].result = std::move(result);
}

bool StepTable::EarlierAttemptRuns(StepId step_id) const {
  return std::any_of(steps_.lower_bound({step_id.job, 0}),
                     steps_.lower_bound({step_id.job, step_id.attempt}),
                     [](const auto& entry) { return !entry.second.result; });
}

AgentActions StepTable::Accept(Order order) {
  if (order.epoch < epoch_) return {};  // From a controller that has been replaced.
  epoch_ = order.epoch;
  if (order.kind > OrderKind::kShutDown) return {};  // A kind from a later release.
  if (!order.IsForStep()) return {.orders = {std::move(order)}};
  const StepId step_id = order.step_id;
  const auto known = steps_.find(step_id);
  // A launch applies only to an unknown step, kForget only to one that has ended, and the other
  // orders only to one that has not.
  if ((order.kind == OrderKind::kLaunch) != (known == steps_.end())) return {};
  Entry& entry = steps_[step_id];
  if ((order.kind == OrderKind::kForget) != entry.result.has_value()) return {};

  if (order.kind == OrderKind::kForget) {
    steps_.erase(step_id);
  } else if (order.kind == OrderKind::kStop && !entry.deferred.empty()) {
    return Ended(step_id, {.stopped = true});
  } else if (!entry.deferred.empty() ||
             (order.kind == OrderKind::kLaunch && EarlierAttemptRuns(step_id))) {
    entry.deferred.push_back(std::move(order));
    return {};
  }
  return {.orders = {std::move(order)}};
}

AgentActions StepTable::Ended(StepId step_id, StepResult result, Remedy remedy) {
  AgentActions actions{.reports = {{step_id, result, remedy}}};
  steps_[step_id] = {.result = std::move(result), .remedy = remedy};
  for (auto later = steps_.upper_bound(step_id);
       later != steps_.end() && later->first.job == step_id.job; ++later) {
    if (!later->second.deferred.empty() && !EarlierAttemptRuns(later->first)) {
      std::ranges::move(std::exchange(later->second.deferred, {}),
                        std::back_inserter(actions.orders));
    }
  }
  // As the controller sends them: the Prolog, the extern step, and then the others.
  for (const StepKind first : {StepKind::kExtern, StepKind::kProlog})
    std::ranges::stable_partition(
        actions.orders, [first](const Order& order) { return order.step_id.kind == first; });
  return actions;
}

std::vector<StepId> StepTable::Known() const {
  std::vector<StepId> steps;
  steps.reserve(steps_.size());
  for (const auto& [step_id, entry] : steps_) steps.push_back(step_id);
  return steps;
}

std::vector<Report> StepTable::Unacknowledged() const {
  std::vector<Report> reports;
  for (const auto& [step_id, entry] : steps_) {
    if (entry.result) reports.push_back({step_id, *entry.result, entry.remedy});
  }
  return reports;
}

}  // namespace weft
