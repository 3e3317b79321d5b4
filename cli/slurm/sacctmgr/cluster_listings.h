// What `sacctmgr show` lists besides accounts, users, associations and QOS.
#pragma once

#include "cli/format/report.h"
#include "cli/json/tres.h"
#include "cli/slurm/sacctmgr/command.h"
#include "model/usage.h"
#include "model/views.h"

namespace weft {

absl::StatusOr<std::vector<JsonTres>> SelectedTres(const ManagerCommand& command,
                                                   const ClusterHeader& header);
absl::Status PrintTres(const ManagerCommand& command, const ReportStyle& style,
                       const ClusterHeader& header);
absl::Status PrintWcKeys(const ManagerCommand& command, const ReportStyle& style,
                         const AccountListing& listing);
// The keys that Slurm's database daemon would show.
void PrintAccountingConfig(const ClusterView& cluster);
// Accounts that nobody can use, and users who cannot submit a job.
absl::Status PrintProblems(const ManagerCommand& command, const ReportStyle& style,
                           const AccountListing& listing);
// Those that have not ended, since no record of the others is kept.
absl::Status PrintStoredReservations(const ManagerCommand& command, const ReportStyle& style,
                                     const ClusterView& cluster);
// The nodes that have an InstanceId or an InstanceType now.
absl::Status PrintInstances(const ManagerCommand& command, const ReportStyle& style,
                            const ClusterView& cluster);

}  // namespace weft
