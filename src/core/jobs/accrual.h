// Lets waiting jobs begin to gain priority with age, as their accrue limits allow.
#pragma once

#include "state/state.h"

namespace weft {

// Changes at most `most` records. If more are due, the state's accruals() then say so.
void BeginAccruing(State& state, size_t most);

}  // namespace weft
