// Charges jobs for their time, and ends those whose group has run out of it.
#pragma once

#include "state/state.h"

namespace weft {

Time NextPeriod(State& state);
// Brings the usage up to now and stores it. It is stored at no other moment, so a controller that
// restarts has only to charge for the jobs that have ended since.
void ClosePeriod(State& state);

void EndExhausted(State& state);

}  // namespace weft
