#include "tests/sim/node.h"

#include <algorithm>

namespace weft {

void SimulatedNode::StartAgent() {
  if (table_) return;
  on_ = true;
  table_.emplace(epoch_);
  for (auto& [run, result] : spool_) {
    if (!result && !processes_.contains(run)) result = RunResult{.lost = true};
    table_->Adopt(run, result);
  }
}

void SimulatedNode::KillAgent() {
  table_.reset();
  HangUp();
}

void SimulatedNode::CutPower() {
  KillAgent();
  on_ = false;
  ++boots_;
  processes_.clear();
  lease_ = kNoTime;
  std::erase_if(spool_, [this](const auto&) { return dice_.OneIn(3); });
  for (auto& [run, result] : spool_) {
    if (dice_.OneIn(3)) result.reset();
  }
}

void SimulatedNode::Send(AgentMessage message) {
  if (connection_) connection_->up.push_back(std::move(message));
}

void SimulatedNode::Connect(std::shared_ptr<Connection> connection, Time now) {
  connection_ = std::move(connection);
  greeted_at_ = now;
  Send(Hello{name_, absl::StrCat("boot ", boots_), table_->Known(), /*awaits_setup=*/true});
  Perform({.reports = table_->Unacknowledged()}, now);
}

void SimulatedNode::Start(const Order& order, Time now) {
  // A hook is asked for again after a reboot, which is what its node needs.
  Expect(!order.launch || order.run.step == kKeeper || ever_started_.insert(order.run).second,
         "run ", order.run.job.value(), ".", order.run.attempt, ".", order.run.step,
         " started twice on ", name_);
  const Duration length(!order.launch     ? dice_.Below(2)
                        : dice_.OneIn(12) ? 100
                                          : 1 + dice_.Below(25));
  ++starts_;
  spool_[order.run] = std::nullopt;
  processes_[order.run] = {order.launch, order.run.step == kKeeper ? kNever : now + length};
}

void SimulatedNode::Perform(Duties duties, Time now) {
  for (const Order& order : duties.orders) {
    const auto process = processes_.find(order.run);
    if (order.kind == OrderKind::kLaunch) {
      Start(order, now);
    } else if (order.kind == OrderKind::kForget) {
      spool_.erase(order.run);
    } else if (order.kind == OrderKind::kSetUp) {
      Send(Survey());
    } else if (order.kind == OrderKind::kEcho) {
      lease_ = FromUnixSeconds(order.stamp);
    } else if (order.kind == OrderKind::kStop && process != processes_.end()) {
      process->second.stopped = true;
      process->second.ends_at =
          std::min(process->second.ends_at,
                   now + Duration(dice_.Below(static_cast<size_t>(order.kill_wait.count()) + 1)));
    }
  }
  for (Report& report : duties.reports) Send(std::move(report));
}

void SimulatedNode::ReadOrder(Time now) {
  Order order = connection_->down.front();

  if (!dice_.OneIn(20)) connection_->down.pop_front();
  if (greeted_at_) lease_ = *std::exchange(greeted_at_, std::nullopt);
  epoch_ = std::max(epoch_, order.epoch);
  Perform(table_->Accept(std::move(order)), now);
}

// A keeper outlasts the other runs of its job.
bool SimulatedNode::MayEnd(RunId run) const {
  return run.step != kKeeper || processes_.lower_bound({run.job, run.attempt, 0})->first == run;
}

void SimulatedNode::Tick(Time now) {
  std::vector<Report> ended;
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto& [run, process] = *next;
    const Duration lease =
        process.launch && run.step != kKeeper ? process.launch->job.run->lease : Duration();
    const bool expired = lease > Duration() && now >= lease_ + lease;
    if (!expired && (now < process.ends_at || !MayEnd(run))) {
      ++next;
      continue;
    }
    const bool stopped = (expired || process.stopped) && run.step != kKeeper;
    ended.push_back({run,
                     {.exit_code = process.launch && dice_.OneIn(8) ? 1 : 0,
                      .stopped = stopped,
                      .end_time = now}});
    spool_[run] = ended.back().result;
    next = processes_.erase(next);
  }
  if (!table_) return;
  for (Report& report : ended) Perform(table_->Ended(report.run, std::move(report.result)), now);
  if (UnixSeconds(now) % 3 == 0) Send(Heartbeat{now});
}

}  // namespace weft
