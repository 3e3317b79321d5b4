// Loads the configuration from disk.
#pragma once

#include <string>

#include "config/loader.h"

namespace weft {

LoadedConfig LoadConfigFile(const std::string& path);

}  // namespace weft
