// What an agent tells the controller about its machine, for people to look at.
#pragma once

#include "model/views.h"

namespace weft {

NodeVitals ReadVitals(Time agent_start_time);

}  // namespace weft
