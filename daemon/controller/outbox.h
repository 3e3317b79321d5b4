// Orders on their way from the engine's thread to the agents' streams.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/state.h"

namespace weft {

class Outbox {
 public:
  void Add(Order order);
  // Ends the agent's connection. It then connects again, and is told what it missed.
  void Close();
  // Waits for orders. Empty once it is closed.
  std::vector<Order> Take();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Order> orders_;
  bool closed_ = false;
};

class Outboxes {
 public:
  std::pair<AgentId, std::shared_ptr<Outbox>> Open();
  void Remove(AgentId agent);
  void Deliver(std::vector<AddressedOrder> orders);
  void CloseAll();

 private:
  std::mutex mutex_;
  std::map<AgentId, std::shared_ptr<Outbox>> boxes_;
  uint64_t last_id_ = 0;
};

}  // namespace weft
