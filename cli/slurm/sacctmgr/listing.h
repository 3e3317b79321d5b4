// `sacctmgr show`
#pragma once

#include <string>

#include "cli/format/report.h"
#include "cli/slurm/sacctmgr/command.h"
#include "model/usage.h"
#include "model/views.h"

namespace weft {

absl::Status PrintListing(const ManagerCommand& command, ReportStyle style,
                          const AccountListing& listing, const ClusterView& cluster);

// The keys that can be set and shown, for the help.
std::string DescribeAccountKeys();

}  // namespace weft
