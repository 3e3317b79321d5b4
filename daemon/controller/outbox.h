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

class Outbox {
 public:
  // `cut` breaks the connection, and is not called after Detach.
  explicit Outbox(std::function<void()> cut) : cut_(std::move(cut)) {}
  void Detach();

  void Add(Order order);
  bool IsClosed();
  void NoteHeard();
  // An agent that has been told to send heartbeats, and has missed several, is stuck.
  void CloseIfUnresponsive();
  // Ends the agent's connection. It then connects again, and is told what it missed.
  void Close();
  // Waits for orders, but no longer than `patience` or until Wake is called. Returns nothing once
  // the outbox is closed.
  std::optional<std::vector<Order>> Take(Duration patience);
  void Wake();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Order> orders_;
  bool closed_ = false;
  bool woken_ = false;
  std::function<void()> cut_;
  std::chrono::milliseconds heard_at_{};
  Duration heartbeat_{};
};

class Outboxes {
 public:
  std::pair<AgentId, std::shared_ptr<Outbox>> Open(std::function<void()> cut);
  void Remove(AgentId agent);
  void Deliver(std::vector<AddressedOrder> orders);
  void Close(AgentId agent);
  void CloseAll();

 private:
  void CloseUnresponsive();

  std::mutex mutex_;
  std::map<AgentId, std::shared_ptr<Outbox>> boxes_;
  uint64_t last_id_ = 0;
  Periodic patrol_{Duration(1), [this] { CloseUnresponsive(); }};
};

}  // namespace weft
