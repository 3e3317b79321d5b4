// REPLACE_DOWN: gives reservations other nodes for those that are down or drained.
#pragma once

#include "state/state.h"

namespace weft {

// Looking for nodes and changing a reservation both take time by the size of the cluster, so this
// tries at most once a second, however many nodes change.
class NodeReplacement {
 public:
  // Some node may have gone out of service or come back.
  void NoteNodeChange(const State& state);
  // Does nothing before NextWake.
  void Run(State& state);
  Time NextWake() const { return due_; }

 private:
  Time due_ = kNever;
  Time ran_at_;
};

}  // namespace weft
