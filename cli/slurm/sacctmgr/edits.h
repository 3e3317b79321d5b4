// What a sentence that adds, modifies or deletes comes to.
#pragma once

#include "cli/slurm/sacctmgr/command.h"
#include "model/usage.h"

namespace weft {

// Empty if all that it adds is there already.
absl::StatusOr<AccountEdit> EditFor(const ManagerCommand& command, const AccountListing& listing);

}  // namespace weft
