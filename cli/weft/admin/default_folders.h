// The folders that commands use when no option names one.
//
// A default is only a guess. Each Choose function fails if there is a sign that the user means
// another folder, because acting on the wrong one would look like success.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// For `weft up`: $WEFT_DIR, or else a directory of this user's own.
std::string DefaultClusterDirectory();

// For `weft down`.
absl::StatusOr<std::string> ChooseClusterToEnd();

// For `weft init`: the folder of the controller that reads `config`, which may never have run.
absl::StatusOr<std::string> ChooseStateFolder(const std::string& config);

// For `weft restore`.
absl::StatusOr<std::string> ChooseStateToRestore();

// Whether a controller has ever run in the folder, or `weft init` has prepared it for one.
bool IsStateFolder(const std::string& path);

}  // namespace weft
