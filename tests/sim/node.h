// A node: the real run table, over a simulated spool and simulated processes.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "node/step_table.h"
#include "tests/sim/dice.h"

namespace weft {

struct Heartbeat {
  Time stamp;
};
using AgentMessage = std::variant<Hello, Report, Registration, Heartbeat>;

// Each way, messages keep their order but may be late, come twice, or be lost with the connection.
// Either end may think it open long after the other has closed it.
struct Connection {
  AgentId id;
  uint32_t node = 0;
  std::deque<AgentMessage> up;
  std::deque<Order> down;
  bool controller_has_it = true;
  bool greeted = false;
};

class SimulatedNode {
 public:
  struct Process {
    std::shared_ptr<const Launch> launch;  // Null for a hook.
    Time ends_at;
    bool stopped = false;
  };

  SimulatedNode(uint32_t number, Dice& dice) : name_(absl::StrCat("n", number)), dice_(dice) {}

  const std::string& name() const { return name_; }
  const std::map<StepId, Process>& processes() const { return processes_; }
  size_t starts() const { return starts_; }
  bool has_agent() const { return table_.has_value(); }
  bool is_on() const { return on_; }
  bool IsClean() const { return spool_.empty(); }
  const std::shared_ptr<Connection>& connection() const { return connection_; }

  // Switches the machine on too.
  void StartAgent();
  void KillAgent();
  // Its processes die, and its spool keeps some of what it had.
  void CutPower();
  void Connect(std::shared_ptr<Connection> connection, Time now);
  void HangUp() { connection_ = nullptr; }
  void ReadOrder(Time now);
  // Ends the processes whose time or lease is up, and sends a heartbeat.
  void Tick(Time now);

 private:
  void Perform(AgentActions duties, Time now);
  void Start(const Order& order, Time now);
  void Send(AgentMessage message);
  bool MayEnd(StepId step_id) const;

  std::string name_;
  Dice& dice_;
  bool on_ = true;
  int boots_ = 0;
  size_t starts_ = 0;
  std::optional<StepTable> table_;
  std::shared_ptr<Connection> connection_;
  std::optional<Time> greeted_at_;  // Until the controller answers.
  Time lease_;
  uint64_t epoch_ = 0;
  std::map<StepId, std::optional<StepResult>> spool_;
  std::map<StepId, Process> processes_;
  std::set<StepId> ever_started_;
};

}  // namespace weft
