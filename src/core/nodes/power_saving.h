// Powers idle nodes down, and powers nodes up for the jobs that have them or are planned on them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "state/state.h"

namespace weft {

class PowerSaving {
 public:
  // Does all that is due, and requests the next upkeep.
  void Run(State& state);
  // After a pass: requests an upkeep for when a node has to be woken for a planned start.
  void WatchPlan(State& state);

 private:
  class Round;

  // The settings as they apply to one node.
  struct NodeRule {
    Duration suspend_time{};
    Duration suspend_timeout{};
    Duration resume_timeout{};
  };

  // Counts nodes against SuspendRate or ResumeRate.
  class RateLimit {
   public:
    // Whether one more node fits into the current minute. If not, requests an upkeep for the next.
    bool Take(State& state, uint32_t rate);

   private:
    Time minute_began_;
    uint32_t taken_ = 0;
  };

  void UpdateRules(const Snapshot& live);
  // How long before a planned start the node is woken.
  Duration LeadOf(const Snapshot& live, NodeIndex index) const;

  std::shared_ptr<const Layout> layout_;  // The one that rules_ is for.
  std::vector<NodeRule> rules_;
  RateLimit suspensions_;
  RateLimit resumptions_;
};

// For a node whose agent has said hello. `has_booted` says that the machine has started since its
// last hello.
void NoteHelloForPower(State& state, NodeIndex index, bool has_booted);

}  // namespace weft
