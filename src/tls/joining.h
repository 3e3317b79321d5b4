// A host's side of joining a cluster.
#pragma once

#include <string>

#include "tls/host_folder.h"

namespace weft {

// Asks the controllers that the token names for a certificate, and fills the host's folder.
absl::Status JoinWithToken(const std::string& token, const std::string& name,
                           const HostFolder& folder);

// Fails unless the file holds a token, and is closed to all but its owner.
absl::StatusOr<std::string> ReadTokenFile(const std::string& path);

}  // namespace weft
