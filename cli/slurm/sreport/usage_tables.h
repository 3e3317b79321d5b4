// The rows of sreport's reports by account and by user.
#pragma once

#include <string>
#include <vector>

#include "cli/client/console.h"
#include "model/usage.h"

namespace weft {

struct UsageLine {
  std::string account;  // With TopUsers grouped, a list.
  std::string user;     // Empty for an account's total.
  uint32_t depth = 0;
  TresValues seconds;
};

// Each account that has usage, with that of those below it; and then its users.
std::vector<UsageLine> ByAccount(const UsageReport& report, const AccountListing& accounts);
// Each user in each account, or with `grouped` in all together; the most of `tres` first.
std::vector<UsageLine> ByUser(const std::vector<UsageRecord>& records, Text tres, bool grouped);

}  // namespace weft
