// Checks the machine against the configuration.
#pragma once

#include <string>
#include <vector>

#include "daemon/agent/host.h"

namespace weft {

// Lists the limits of its current setup that this host cannot enforce.
std::vector<std::string> FindUnenforced(const Host& host);
// Stores `setup` in `host`, and checks the machine against it. `gpus` are those just detected.
Registration TakeSetup(NodeSetup setup, const absl::StatusOr<std::vector<DetectedGpu>>& gpus,
                       Host& host);

}  // namespace weft
