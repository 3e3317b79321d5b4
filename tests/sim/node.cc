#include "tests/sim/node.h"

#include <algorithm>

namespace weft {

void SimulatedNode::StartAgent() {
  if (table_) return;
  on_ = true;
  table_.emplace(epoch_);
  for (auto& [step_id, result] : spool_) {
    if (!result && !processes_.contains(step_id)) result = StepResult{.lost = true};
    table_->Adopt(step_id, result);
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
  for (auto& [step_id, result] : spool_) {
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
  Expect(!order.launch || order.step_id.kind == StepKind::kExtern ||
             ever_started_.insert(order.step_id).second,
         "run ", order.step_id.job.value(), ".", order.step_id.attempt, ".",
         StepCode(order.step_id), " started twice on ", name_);
  const Duration length(!order.launch     ? dice_.Below(2)
                        : dice_.OneIn(12) ? 100
                                          : 1 + dice_.Below(25));
  ++starts_;
  spool_[order.step_id] = std::nullopt;
  processes_[order.step_id] = {order.launch,
                               order.step_id.kind == StepKind::kExtern ? kNever : now + length};
}

void SimulatedNode::Perform(AgentActions duties, Time now) {
  for (const Order& order : duties.orders) {
    const auto process = processes_.find(order.step_id);
    if (order.kind == OrderKind::kLaunch) {
      Start(order, now);
    } else if (order.kind == OrderKind::kForget) {
      spool_.erase(order.step_id);
    } else if (order.kind == OrderKind::kSetUp) {
      Send(Registration());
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

// An extern step outlasts the other steps of its job.
bool SimulatedNode::MayEnd(StepId step_id) const {
  return step_id.kind != StepKind::kExtern ||
         processes_.lower_bound({step_id.job, step_id.attempt})->first == step_id;
}

void SimulatedNode::Tick(Time now) {
  if (std::ranges::any_of(processes_,
                          [](const auto& each) { return each.first.kind == StepKind::kReboot; })) {
    CutPower();
    return StartAgent();
  }
  std::vector<Report> ended;
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto& [step_id, process] = *next;
    const Duration lease = process.launch && step_id.kind != StepKind::kExtern
                               ? process.launch->job.lease
                               : Duration();
    const bool expired = lease > Duration() && now >= lease_ + lease;
    if (!expired && (now < process.ends_at || !MayEnd(step_id))) {
      ++next;
      continue;
    }
    const bool stopped = (expired || process.stopped) && step_id.kind != StepKind::kExtern;
    ended.push_back({step_id,
                     {.exit_code = process.launch && dice_.OneIn(8) ? 1 : 0,
                      .stopped = stopped,
                      .end_time = now}});
    spool_[step_id] = ended.back().result;
    next = processes_.erase(next);
  }
  if (!table_) return;
  for (Report& report : ended)
    Perform(table_->Ended(report.step_id, std::move(report.result)), now);
  if (UnixSeconds(now) % 3 == 0) Send(Heartbeat{now});
}

}  // namespace weft
