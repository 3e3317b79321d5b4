// The periodic charging of running jobs, and the limits on used minutes.
#pragma once

#include "state/state.h"

namespace weft {

// When the usage is next to be decayed and charged.
Time NextPeriod(const State& state);
// Stops the jobs whose account or QOS has used up its minutes.
void EndExhausted(State& state);

}  // namespace weft
