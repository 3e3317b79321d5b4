// `sacctmgr show stats` and `sacctmgr clear stats`. The figures are those that sdiag shows too.
#pragma once

#include "cli/client/client.h"
#include "cli/client/console.h"

namespace weft {

bool ShowsStatistics(const Words& words);
bool ClearsStatistics(const Words& words);

// Reads "show stats [ave_time|total_time]".
absl::Status ShowStatistics(Client& client, const Words& words);

}  // namespace weft
