// `sacctmgr show`
#pragma once

#include <string>

#include "cli/format/report.h"
#include "cli/json/document.h"
#include "cli/slurm/sacctmgr/command.h"
#include "model/usage.h"
#include "model/views.h"

namespace weft {

absl::Status PrintListing(ManagerCommand command, ReportStyle style, const JsonStyle& json,
                          const AccountListing& listing, const ClusterView& cluster);

// The keys that can be set and shown, for the help.
std::string DescribeAccountKeys();

// The entity's value of a key, or else what Slurm shows if the key is not set.
std::string ShownValue(const Entity& entity, Text key);

// A user's WCKeys, with the default one.
Words WcKeysOf(const Entity& user);

}  // namespace weft
