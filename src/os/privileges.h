// Giving up root. This is separate from users.h, so that the static shepherd links no name service.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/status.h"
#include "base/strong.h"

namespace weft {

// Becomes the user irreversibly. The caller must be root.
absl::Status AssumeUser(Uid uid, Gid gid, const std::vector<gid_t>& groups);

}  // namespace weft
