// Warns and cancels jobs that leave their GPUs idle.
#pragma once

#include "state/state.h"

namespace weft {

// Warns a job when its GPUs on any node are idle, and cancels it when those on all are overdue.
void AcceptIdleAlert(State& state, AgentId agent, const IdleAlert& alert);

}  // namespace weft
