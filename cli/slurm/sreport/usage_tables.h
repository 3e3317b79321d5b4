// The rows of sreport's reports by account, QOS, WCKey and user.
#pragma once

#include <string>
#include <vector>

#include "cli/client/console.h"
#include "model/usage.h"

namespace weft {

struct UsageLine {
  std::string group;  // An account or a WCKey. A list of accounts, if TopUsage is grouped.
  std::string user;   // Empty for a group's total.
  uint32_t depth = 0;
  TresValues seconds;
  std::string qos;
};

// For each account that has usage: its total including its descendants, and then its users.
std::vector<UsageLine> ByAccount(const std::vector<UsageRecord>& records,
                                 const AccountListing& accounts);
// For each account, one line for each QOS, including the account's descendants.
std::vector<UsageLine> ByAccountAndQos(const std::vector<UsageRecord>& records,
                                       const AccountListing& accounts);
// For each WCKey, which a record has in place of its account: its total, and then its users.
std::vector<UsageLine> ByWcKey(const std::vector<UsageRecord>& records);
// One line for each user in each account, or with `grouped` one for each user. Sorted by use of
// `tres`, highest first.
std::vector<UsageLine> ByUser(const std::vector<UsageRecord>& records, Text tres, bool grouped);

}  // namespace weft
