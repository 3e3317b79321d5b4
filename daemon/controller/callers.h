// Who is calling.
#pragma once

#include "model/requests.h"
#include "os/user_cache.h"
#include "rpc/origin.h"
#include "state/snapshot.h"

namespace weft {

// Root and the controller's own user. They are the administrators on its socket, and from the hosts
// that the configuration names for them.
bool IsPrivileged(Uid uid);
// While the directory service fails or hangs, a caller is what it last said.
absl::StatusOr<Caller> Identify(const Snapshot& live, const Origin& origin, UserCache& users);
// Fails if the directory service has lately said that the job's owner is gone. The launch checks
// that again, but has no way to tell srun the cause.
absl::Status CheckOwnerExists(const Job& job, UserCache& users);

}  // namespace weft
