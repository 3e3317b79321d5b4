// Gives a local cluster its own copy of a configuration.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// Beside a configuration that describes this very machine. It holds the node's name.
inline constexpr Text kOwnNodeFile = ".own-node";

// Copies `source` and the files that it needs into `etc`, or with an empty `source` writes a
// configuration of this machine there. A configuration that is in `etc` already is kept. Fails,
// after printing the errors, unless the result loads or the controller `has_state` to fall back on.
absl::Status InstallConfig(const std::string& source, const std::string& etc, bool has_state);

}  // namespace weft
