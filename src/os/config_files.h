// Loads the configuration from disk.
#pragma once

#include <string>

#include "config/loader.h"

namespace weft {

LoadedConfig LoadConfigFile(const std::string& path);

// Reads only the top-level keys, which is quick on a cluster of any size. A key with a wrong value
// keeps its default. Fails only if slurm.conf cannot be read.
absl::StatusOr<Settings> ReadSettingsFile(const std::string& path);

}  // namespace weft
