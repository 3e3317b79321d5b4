// What an agent tells the controller about its machine, for people to look at.
#pragma once

#include "exec/machine.h"
#include "model/views.h"

namespace weft {

NodeVitals ReadVitals(Time agent_start_time, const std::optional<Machine>& machine);

}  // namespace weft
