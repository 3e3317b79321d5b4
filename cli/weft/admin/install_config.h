// Gives a local cluster its own copy of a configuration.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// A file that holds the node's name. It exists only beside a configuration that was generated for
// this machine.
inline constexpr Text kOwnNodeFile = ".own-node";

// Copies `source` and the files that it needs into `etc`. With an empty `source`, writes a
// configuration of this machine instead. A configuration already in `etc` is kept. Prints the
// errors and fails if the result does not load, unless the controller `has_state` to fall back on.
absl::Status InstallConfig(const std::string& source, const std::string& etc, bool has_state);

}  // namespace weft
