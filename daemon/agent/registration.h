// Checks the machine against the configuration.
#pragma once

#include <string>
#include <vector>

#include "daemon/agent/host.h"

namespace weft {

// What this host cannot enforce, under the setup that it has.
std::vector<std::string> FindGaps(const Host& host);
// Makes `setup` the host's. `gpus` are those that were just detected.
Registration TakeSetup(NodeSetup setup, const absl::StatusOr<std::vector<DetectedGpu>>& gpus,
                       Host& host);

}  // namespace weft
