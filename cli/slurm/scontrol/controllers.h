// scontrol's commands about the controllers themselves.
#pragma once

#include "cli/slurm/scontrol/session.h"

namespace weft {

absl::Status PingControllers(Session& session, const Words& words);
absl::Status RequestTakeOver(Session& session, const Words& words);
absl::Status SetDebugLevel(Session& session, const Words& words);

}  // namespace weft
