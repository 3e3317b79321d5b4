// Who is calling.
#pragma once

#include "model/requests.h"
#include "rpc/listener.h"

namespace weft {

// The administrators are root and the controller's own user.
absl::StatusOr<Caller> Identify(Listener& listener, const grpc::ServerContext& context);

}  // namespace weft
