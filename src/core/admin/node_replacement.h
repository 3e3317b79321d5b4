// REPLACE_DOWN and REPLACE: gives reservations other nodes for those that are down, drained or
// busy.
#pragma once

#include "state/state.h"

namespace weft {

// Looking for nodes and changing a reservation both take time by the size of the cluster, so this
// tries at most once a second, however many nodes change.
class NodeReplacement {
 public:
  // Some node may have gone out of service or come back.
  void NoteNodeChange(const State& state);
  void NoteJobStart(const State& state);
  // Does nothing before NextWake.
  void Run(State& state);
  Time NextWake() const { return due_; }

 private:
  void RunSoon(Time now);

  Time due_ = kNever;
  Time ran_at_;
};

}  // namespace weft
