// The rows of sreport's reports by account and by user.
#pragma once

#include <string>
#include <vector>

#include "cli/client/console.h"
#include "model/usage.h"

namespace weft {

struct UsageLine {
  std::string account;  // A list, if TopUsage is grouped.
  std::string user;     // Empty for an account's total.
  uint32_t depth = 0;
  TresValues seconds;
};

// For each account that has usage: its total including its descendants, and then its users.
std::vector<UsageLine> ByAccount(const UsageReport& report, const AccountListing& accounts);
// One line for each user in each account, or with `grouped` one for each user. Sorted by use of
// `tres`, highest first.
std::vector<UsageLine> ByUser(const std::vector<UsageRecord>& records, Text tres, bool grouped);

}  // namespace weft
