// `sacctmgr show transactions` and `sacctmgr show event`
#pragma once

#include "cli/client/client.h"
#include "cli/format/report.h"

namespace weft {

// Whether the words of a command ask for one of these two listings.
bool AsksForHistory(const Words& words);
absl::Status PrintHistory(Client& client, ReportStyle style, const Words& words);

}  // namespace weft
