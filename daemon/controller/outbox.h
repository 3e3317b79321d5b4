// Orders on their way from the engine's thread to the agents' streams.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "os/periodic.h"
#include "state/state.h"

namespace weft {

// The orders for one agent's connection.
class Outbox {
 public:
  // Close calls `disconnect` to break the connection, unless Detach has been called.
  explicit Outbox(std::function<void()> disconnect) : disconnect_(std::move(disconnect)) {}
  void Detach();

  void Add(Order order);
  bool IsClosed();
  size_t size();
  // Call this for each message from the agent.
  void NoteHeard();
  // Closes the outbox if the agent was told to send heartbeats and has missed several.
  void CloseIfUnresponsive();
  // Ends the agent's connection. The agent then connects again, and the core repeats the orders
  // that still apply.
  void Close();
  // Waits for orders, but no longer than `timeout` or until Wake is called. Returns nothing once
  // the outbox is closed.
  std::optional<std::vector<Order>> Take(Duration timeout);
  void Wake();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Order> orders_;
  bool closed_ = false;
  bool woken_ = false;
  std::function<void()> disconnect_;
  std::chrono::milliseconds heard_at_{};
  Duration heartbeat_{};
};

class Outboxes {
 public:
  std::pair<AgentId, std::shared_ptr<Outbox>> Open(std::function<void()> disconnect);
  void Remove(AgentId agent);
  void Deliver(std::vector<AddressedOrder> orders);
  void Close(AgentId agent);
  void CloseAll();
  // How many agents are connected, and how many orders wait for them.
  std::pair<size_t, size_t> Count();

 private:
  void CloseUnresponsive();

  std::mutex mutex_;
  std::map<AgentId, std::shared_ptr<Outbox>> boxes_;
  uint64_t last_id_ = 0;
  Periodic heartbeat_check_{Duration(1), [this] { CloseUnresponsive(); }};
};

}  // namespace weft
