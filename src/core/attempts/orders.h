// Addresses orders to the agents that run a job's script and steps.
#pragma once

#include "core/attempts/launches.h"
#include "state/state.h"

namespace weft {

// Who says that a run has ended: an agent, for its nodes; or the controller, for one node that is
// known to be dead.
class Witness {
 public:
  Witness(AgentId agent) : agent_(agent) {}  // NOLINT(google-explicit-constructor)
  static Witness OfDead(uint32_t position) {
    Witness witness{AgentId()};
    witness.position_ = position;
    return witness;
  }
  bool SpeaksFor(const State& state, const Job& job, uint32_t position) const {
    return position_ ? *position_ == position : state.AgentOf(job, position) == agent_;
  }
  IndexSet Among(const State& state, const Job& job, const IndexSet& positions) const;

 private:
  AgentId agent_;
  std::optional<uint32_t> position_;
};

// Whether it has a script that has been launched, and has not ended.
bool HasScript(const Job& job);
// Whether the witness has a part of the step that has not ended.
bool RunsOn(const State& state, const Job& job, const Step& step, Witness witness);

// These fill in the order's run.
void SendToScript(State& state, const Job& job, Order order);
void SendToStep(State& state, const Job& job, const Step& step, Order order);
void SendToAll(State& state, const Job& job, const Order& order);

// These go to every agent that has one of its keepers.
void SendToKeepers(State& state, const Job& job, Order order);
void SendKeeperLaunch(State& state, const Job& job, AgentId only = {});

// With KillWait if the job is being stopped; otherwise what is left is killed at once.
Order StopOrder(const State& state, const Job& job);

}  // namespace weft
