// `weft restore`
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// Checks the backup and leaves it for the controller, which loads it at once or when it next
// starts.
absl::Status RestoreState(const std::string& backup, const std::string& state);

}  // namespace weft
