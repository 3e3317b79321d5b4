// Who is calling.
#pragma once

#include "core/snapshot.h"
#include "model/requests.h"
#include "rpc/origin.h"

namespace weft {

// Root and the controller's own user. They are the administrators on its socket, and from the hosts
// that the configuration names for them.
bool IsPrivileged(Uid uid);
absl::StatusOr<Caller> Identify(const Snapshot& live, const Origin& origin);

}  // namespace weft
