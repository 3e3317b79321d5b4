#include "daemon/controller/outbox.h"

#include "os/process.h"

namespace weft {

void Outbox::Add(Order order) {
  constexpr size_t kMostWaiting = 1'000'000;  // An agent that is this far behind is stuck.
  {
    const std::scoped_lock lock(mutex_);
    closed_ |= orders_.size() >= kMostWaiting;
    if (order.setup && std::exchange(heartbeat_, order.setup->heartbeat) != heartbeat_)
      heard_at_ = SinceBoot();
    if (!closed_) orders_.push_back(std::move(order));
  }
  changed_.notify_one();
}

void Outbox::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  if (disconnect_) disconnect_();
  changed_.notify_one();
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
  disconnect_ = nullptr;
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

std::optional<std::vector<Order>> Outbox::Take(Duration timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [this] { return closed_ || woken_ || !orders_.empty(); });
  woken_ = false;
  if (closed_) return std::nullopt;
  return std::exchange(orders_, {});
}

void Outbox::Wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  changed_.notify_one();
}

std::pair<AgentId, std::shared_ptr<Outbox>> Outboxes::Open(std::function<void()> disconnect) {
  const std::scoped_lock lock(mutex_);
  return *boxes_.emplace(AgentId(++last_id_), std::make_shared<Outbox>(std::move(disconnect)))
              .first;
}

void Outboxes::Remove(AgentId agent) {
  const std::scoped_lock lock(mutex_);
  boxes_.erase(agent);
}

void Outboxes::Deliver(std::vector<AddressedOrder> orders) {
  const std::scoped_lock lock(mutex_);
  for (auto& [agent, order] : orders) {
    if (const auto box = boxes_.find(agent); box != boxes_.end())
      box->second->Add(std::move(order));
  }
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
