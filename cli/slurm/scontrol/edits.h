// `scontrol update`, `scontrol create` and `scontrol delete`
#pragma once

#include "cli/slurm/scontrol/session.h"

namespace weft {

absl::Status UpdateEntity(Session& session, const Words& words);
absl::Status CreateEntity(Session& session, const Words& words);
absl::Status DeleteEntity(Session& session, const Words& words);

}  // namespace weft
