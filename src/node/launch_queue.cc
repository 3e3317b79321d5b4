#include "node/launch_queue.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace weft {

void LaunchQueue::Add(Order order, TimePoint now, AgentActions& actions) {
  const auto arrival = arrivals_.find(order.step_id);
  if (arrival == arrivals_.end()) {
    // Hooks and extern steps run nothing as the user.
    if (!order.launch || order.step_id.kind == StepKind::kExtern)
      return actions.orders.push_back(std::move(order));
    arrivals_[order.step_id] = ++last_arrival_;
    waiting_[last_arrival_] = {{std::move(order)}, now};
  } else if (order.kind == OrderKind::kStop) {
    actions.reports.push_back({order.step_id, {.stopped = true}});
    waiting_.erase(arrival->second);
    arrivals_.erase(arrival);
  } else {
    waiting_.at(arrival->second).orders.push_back(std::move(order));
  }
}

void LaunchQueue::Advance(Check check, AgentActions& actions) {
  std::set<Uid> held_up;  // The users who have a script that waits.
  for (auto each = waiting_.begin(); each != waiting_.end();) {
    std::vector<Order>& orders = each->second.orders;
    const StepId step_id = orders.front().step_id;
    const Uid uid = orders.front().launch->job.spec->owner.uid;
    LaunchVerdict verdict = step_id.kind == StepKind::kBatch && held_up.contains(uid)
                                ? LaunchVerdict{LaunchVerdict::Kind::kWait}
                                : check(orders.front(), each->second.queued_at);
    if (verdict.kind == LaunchVerdict::Kind::kWait) {
      if (step_id.kind == StepKind::kBatch) held_up.insert(uid);
      ++each;
      continue;
    }
    if (verdict.kind == LaunchVerdict::Kind::kGo) {
      std::ranges::move(orders, std::back_inserter(actions.orders));
    } else {
      actions.reports.push_back(
          {step_id, {.exit_code = 1, .launch_error = std::move(verdict.cause)}, verdict.remedy});
    }
    arrivals_.erase(step_id);
    each = waiting_.erase(each);
  }
}

}  // namespace weft
