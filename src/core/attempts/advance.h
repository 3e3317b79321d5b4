// The one function that moves an attempt, and each of its nodes, from phase to phase.
#pragma once

#include <optional>
#include <span>

#include "state/state.h"

namespace weft {

// What has happened to an attempt.
struct Progress {
  // The phase that the attempt is to enter: kStopping, kSuspended, or kRunning to resume it.
  std::optional<Phase> wanted;
  // The nodes whose records the caller has changed.
  std::span<const Slot> slots;
  // The controller has just started, so a node without an agent may well be alive.
  bool agents_expected = false;
};

// Takes a job in which the caller has recorded what happened, such as the end of a Prolog. Moves
// the attempt on as far as it can go, sends the orders that each phase begins with, and stores the
// job. If the attempt reaches its end, the job ends or is requeued.
//
// The cost grows with the number of `slots`. Only a change of the whole attempt's phase visits all
// its nodes, and each such change happens once.
void Advance(State& state, Job job, Progress progress);
// The same, after looking at every node: for an attempt that is new, or was read from the store.
void AdvanceAllNodes(State& state, Job job, bool agents_expected = false);

}  // namespace weft
