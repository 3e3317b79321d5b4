// `scontrol show assoc_mgr`: each limit of the associations and QOS, with how much of it is in use.
#pragma once

#include "cli/slurm/scontrol/session.h"

namespace weft {

// The words are users=, accounts=, qos= and flags=, each with a list.
absl::Status ShowAssociationManager(Session& session, const Words& words);

}  // namespace weft
