// scontrol's commands about where the nodes' agents run.
#pragma once

#include "cli/slurm/scontrol/session.h"

namespace weft {

// `show aliases [HOST]`: the nodes that have this NodeHostname.
absl::Status ShowAliases(Session& session, const Words& words);
// `show slurmd [NODE]`
absl::Status ShowAgent(Session& session, const Words& words);
// `getaddrs HOSTS`
absl::Status PrintAddresses(Session& session, const Words& words);

}  // namespace weft
