// `sacctmgr modify job`, which changes the comments and notes of jobs, also after they have ended.
#pragma once

#include "cli/client/client.h"
#include "cli/client/console.h"

namespace weft {

bool ModifiesJobs(const Words& words);
// Reads "modify job [where] JobID=IDS [Cluster=NAME] set KEY=VALUE...".
absl::StatusOr<JobControl> ReadJobAmendment(Client& client, const Words& words);

}  // namespace weft
