#include "daemon/controller/outbox.h"

#include "os/process.h"

namespace weft {

void Outbox::Add(Order order, bool in_wave) {
  constexpr size_t kMostWaiting = 1'000'000;  // An agent that is this far behind is stuck.
  const std::scoped_lock lock(mutex_);
  closed_ |= orders_.size() >= kMostWaiting;
  if (order.setup && std::exchange(heartbeat_, order.setup->heartbeat) != heartbeat_)
    heard_at_ = SinceBoot();
  if (closed_ && connection_.disconnect) connection_.disconnect();
  if (closed_) return;
  orders_.push_back(std::move(order));
  // Another job's order does not wait for this agent's turn in a wave.
  if (orders_.size() > 1 && (in_wave || !waits_in_wave_)) return;
  waits_in_wave_ = in_wave;
  if (connection_.wake) connection_.wake(in_wave);
}

void Outbox::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  if (connection_.disconnect) connection_.disconnect();
}

bool Outbox::IsClosed() {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

size_t Outbox::size() {
  const std::scoped_lock lock(mutex_);
  return orders_.size();
}

void Outbox::Detach() {
  const std::scoped_lock lock(mutex_);
  connection_ = {};
}

void Outbox::NoteHeard() {
  const std::scoped_lock lock(mutex_);
  heard_at_ = SinceBoot();
}

void Outbox::CloseIfUnresponsive() {
  constexpr Duration kShortestTimeout(6);
  std::unique_lock lock(mutex_);
  if (heartbeat_ == Duration() ||
      SinceBoot() - heard_at_ < std::max(3 * heartbeat_, kShortestTimeout))
    return;
  lock.unlock();
  Close();
}

std::optional<std::vector<Order>> Outbox::Take() {
  const std::scoped_lock lock(mutex_);
  if (closed_) return std::nullopt;
  return std::exchange(orders_, {});
}

std::pair<AgentId, std::shared_ptr<Outbox>> Outboxes::Open(Outbox::Connection connection) {
  const std::scoped_lock lock(mutex_);
  return *boxes_.emplace(AgentId(++last_id_), std::make_shared<Outbox>(std::move(connection)))
              .first;
}

void Outboxes::Remove(AgentId agent) {
  const std::scoped_lock lock(mutex_);
  boxes_.erase(agent);
}

void Outboxes::Deliver(std::vector<AddressedOrder> orders) {
  // Orders for the whole cluster, such as a new configuration, have no job, and so count together.
  constexpr size_t kSmallestWave = 128;
  absl::flat_hash_map<JobId, size_t> counts;
  for (const auto& [agent, order] : orders) ++counts[order.step_id.job];
  const std::scoped_lock lock(mutex_);
  for (auto& [agent, order] : orders) {
    const bool in_wave = counts[order.step_id.job] >= kSmallestWave;
    if (const auto box = boxes_.find(agent); box != boxes_.end())
      box->second->Add(std::move(order), in_wave);
  }
}

void Outboxes::DeliverToAll(const Order& order) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [agent, box] : boxes_) box->Add(order, /*in_wave=*/true);
}
void Outboxes::Close(AgentId agent) {
  const std::scoped_lock lock(mutex_);
  if (const auto box = boxes_.find(agent); box != boxes_.end()) box->second->Close();
}

void Outboxes::CloseUnresponsive() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [agent, box] : boxes_) box->CloseIfUnresponsive();
}

std::pair<size_t, size_t> Outboxes::Count() {
  const std::scoped_lock lock(mutex_);
  size_t orders = 0;
  for (const auto& [agent, box] : boxes_) orders += box->size();
  return {boxes_.size(), orders};
}

void Outboxes::CloseAll() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [agent, box] : boxes_) box->Close();
}

}  // namespace weft
