// strigger: sets and clears triggers, and has their programs run.
#pragma once

#include "state/state.h"

namespace weft {

// The caller of these two has checked that the user may run programs as the controller's user.
absl::Status SetTrigger(State& state, const Caller& caller, Trigger trigger,
                        const std::vector<ControllerSighting>& controllers);
absl::Status ClearTriggers(State& state, const TriggerFilter& filter);

void NoteReconfiguration(State& state);
// Fires the triggers for what has become of the controllers since the last call, even if that was
// made on another leader.
void NoteControllers(State& state, const std::vector<ControllerSighting>& controllers);

// Triggers are tested at this interval, so a state that lasts less long may be missed.
inline constexpr Duration kTriggerInterval(1);
void TestTriggers(State& state);

}  // namespace weft
