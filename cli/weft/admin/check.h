// `weft check`
#pragma once

#include <string>

namespace weft {

// Prints what the configuration holds and what is wrong with it. Returns 0 if it loads.
int CheckConfig(const std::string& path, bool as_json);

// Prints what `scontrol reconfigure` would do with these files. Returns 0 if it would take them.
int PreviewConfig(const std::string& path);

}  // namespace weft
