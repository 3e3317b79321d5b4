// scontrol's commands about the controllers themselves.
#pragma once

#include "cli/slurm/scontrol/session.h"
#include "weft/v1/diagnostics.pb.h"

namespace weft {

// "primary" or "backup". As in Slurm, this follows from the order of SlurmctldHost, and not from
// which controller leads.
std::string ControllerMode(const v1::Controllers& controllers, int index);

absl::Status PingControllers(Session& session, const Words& words);
absl::Status RequestTakeOver(Session& session, const Words& words);
absl::Status SetDebugLevel(Session& session, const Words& words);
// Returns once no controller answers.
absl::Status ShutDownDaemons(Session& session, const Words& words);
absl::Status AbortController(Session& session, const Words& words);
absl::Status PrintUserToken(Session& session, const Words& words);

}  // namespace weft
