// scontrol's commands that change nodes.
#pragma once

#include <string>
#include <vector>

#include "cli/slurm/scontrol/session.h"
#include "model/node_edits.h"

namespace weft {

// `scontrol update NodeName=...`
absl::Status UpdateNodeSettings(Session& session, const std::string& nodes,
                                std::vector<Setting> settings);
// `scontrol create` and `delete`.
absl::Status SendNodeEdit(Session& session, const NodeEdit& edit);

absl::Status RequestReboot(Session& session, const Words& words);
absl::Status CancelReboot(Session& session, const Words& words);

}  // namespace weft
