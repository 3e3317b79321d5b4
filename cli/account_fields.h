// The columns that sacctmgr and sshare can show.
#pragma once

#include <span>

#include "cli/common/report.h"
#include "model/accounts.h"

namespace weft {

struct AccountRow {
  const Association& association;
  const Accounts& all;
  Text cluster;
};

std::span<const Field<AccountRow>> AccountFields();

// In the order of the tree: each account, its users, and then the accounts below it.
absl::Status PrintAssociations(const ReportStyle& style, Text default_format, const Accounts& all,
                               Text cluster, absl::FunctionRef<bool(const Association&)> wanted);

}  // namespace weft
