// Turns a sacctmgr command that adds, modifies or deletes into an AccountEdit.
#pragma once

#include "cli/slurm/sacctmgr/command.h"
#include "model/usage.h"

namespace weft {

// The edit is empty if everything that the command adds already exists.
absl::StatusOr<AccountEdit> EditFor(const ManagerCommand& command, const AccountListing& listing);

}  // namespace weft
