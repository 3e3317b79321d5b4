// `weft init` and `weft join`
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

absl::Status InitAuthority(const std::string& config, const std::string& state);
// A token of "-" is read from standard input.
absl::Status JoinCluster(const std::string& token, const std::string& name,
                         const std::string& folder);

}  // namespace weft
