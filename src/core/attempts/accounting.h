// Charges jobs for their time, and ends those whose group has run out of it.
#pragma once

#include "state/state.h"

namespace weft {

// When the usage is next to be decayed and charged.
Time NextPeriod(const State& state);
// Stops the jobs whose account or QOS has used up its minutes.
void EndExhausted(State& state);

}  // namespace weft
