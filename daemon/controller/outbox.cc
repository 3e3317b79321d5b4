#include "daemon/controller/outbox.h"

namespace weft {

void Outbox::Add(Order order) {
  constexpr size_t kMostWaiting = 1'000'000;  // An agent that is so far behind is stuck.
  {
    const std::scoped_lock lock(mutex_);
    closed_ |= orders_.size() >= kMostWaiting;
    if (!closed_) orders_.push_back(std::move(order));
  }
  changed_.notify_one();
}

void Outbox::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

std::vector<Order> Outbox::Take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !orders_.empty(); });
  return closed_ ? std::vector<Order>() : std::exchange(orders_, {});
}

std::pair<AgentId, std::shared_ptr<Outbox>> Outboxes::Open() {
  const std::scoped_lock lock(mutex_);
  return *boxes_.emplace(AgentId(++last_id_), std::make_shared<Outbox>()).first;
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

void Outboxes::CloseAll() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [agent, box] : boxes_) box->Close();
}

}  // namespace weft
