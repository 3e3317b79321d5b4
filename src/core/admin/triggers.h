// strigger: sets and clears triggers, and has their programs run.
#pragma once

#include "state/state.h"

namespace weft {

// The caller of these two has checked that the user may run programs as the controller's user.
absl::Status SetTrigger(State& state, const Caller& caller, Trigger trigger);
absl::Status ClearTriggers(State& state, const TriggerFilter& filter);

void NoteReconfiguration(State& state);

// Triggers are tested at this interval, so a state that lasts less long may be missed.
inline constexpr Duration kTriggerInterval(1);
void TestTriggers(State& state);

}  // namespace weft
