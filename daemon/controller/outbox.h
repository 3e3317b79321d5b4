// Orders on their way from the engine's thread to the agents' streams.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "os/periodic.h"
#include "state/state.h"

namespace weft {

// The orders for one agent's connection.
class Outbox {
 public:
  // Both are called with a mutex held, and neither after Detach.
  struct Connection {
    // There are orders to take. In a wave, many other agents have got orders at the same time.
    std::function<void(bool in_wave)> wake;
    std::function<void()> disconnect;
  };

  explicit Outbox(Connection connection) : connection_(std::move(connection)) {}
  void Detach();

  void Add(Order order, bool in_wave = false);
  bool IsClosed();
  size_t size();
  // Call this for each message from the agent.
  void NoteHeard();
  // Closes the outbox if the agent was told to send heartbeats and has missed several.
  void CloseIfUnresponsive();
  // Ends the agent's connection. The agent then connects again, and the core repeats the orders
  // that still apply.
  void Close();
  // Returns nothing once the outbox is closed.
  std::optional<std::vector<Order>> Take();

 private:
  std::mutex mutex_;

  std::vector<Order> orders_;
  bool closed_ = false;
  bool waits_in_wave_ = false;  // The last call of `wake` was for a wave.
  Connection connection_;
  std::chrono::milliseconds heard_at_{};
  Duration heartbeat_{};
};

class Outboxes {
 public:
  std::pair<AgentId, std::shared_ptr<Outbox>> Open(Outbox::Connection connection);
  void Remove(AgentId agent);
  void Deliver(std::vector<AddressedOrder> orders);
  void DeliverToAll(const Order& order);
  void Close(AgentId agent);
  void CloseAll();
  // How many agents are connected, and how many orders wait for them.
  std::pair<size_t, size_t> Count();

 private:
  void CloseUnresponsive();

  std::mutex mutex_;
  absl::flat_hash_map<AgentId, std::shared_ptr<Outbox>> boxes_;
  uint64_t last_id_ = 0;
  Periodic heartbeat_check_{Duration(1), [this] { CloseUnresponsive(); }};
};

}  // namespace weft
