#include "cli/slurm/sreport/usage_tables.h"

#include <algorithm>
#include <map>

namespace weft {

std::vector<UsageLine> ByAccount(const std::vector<UsageRecord>& records,
                                 const AccountListing& accounts) {
  std::vector<UsageLine> totals;
  std::map<Text, size_t> positions;
  std::map<Text, Text> parents;
  for (const ShareView& view : accounts.associations) {
    if (view.entity.kind != EntityKind::kAccount) continue;
    positions[view.entity.name] = totals.size();
    parents[view.entity.name] = view.entity.Value("Parent");
    totals.push_back({view.entity.name, "", view.depth});
  }
  std::map<Text, std::vector<const UsageRecord*>> users;
  for (const UsageRecord& record : records) {
    // An account that has been deleted, or was never in the tree, is listed under the root.
    if (positions.try_emplace(record.account, totals.size()).second) {
      parents[record.account] = kRootAccount;
      totals.push_back({record.account, "", 1});
    }
    users[record.account].push_back(&record);
    for (Text account = record.account; positions.contains(account); account = parents[account]) {
      AddTres(totals[positions[account]].seconds, record.used.tres, 1);
      if (account == kRootAccount) break;
    }
  }
  std::vector<UsageLine> lines;
  for (const UsageLine& total : totals) {
    if (total.seconds.empty()) continue;
    lines.push_back(total);
    for (const UsageRecord* record : users[total.group])
      lines.push_back({total.group, record->user, total.depth + 1, record->used.tres});
  }
  return lines;
}

std::vector<UsageLine> ByAccountAndQos(const std::vector<UsageRecord>& records,
                                       const AccountListing& accounts) {
  std::map<std::string, std::vector<UsageRecord>> records_of_qos;
  for (const UsageRecord& record : records) records_of_qos[record.qos].push_back(record);
  std::map<std::string, std::vector<UsageLine>> lines_of_account;
  for (const auto& [qos, own] : records_of_qos) {
    for (UsageLine& line : ByAccount(own, accounts)) {
      line.qos = qos;
      if (line.user.empty()) lines_of_account[line.group].push_back(line);
    }
  }
  std::vector<UsageLine> lines;
  for (const UsageLine& total : ByAccount(records, accounts)) {
    if (total.user.empty())
      std::ranges::move(lines_of_account[total.group], std::back_inserter(lines));
  }
  return lines;
}

std::vector<UsageLine> ByWcKey(const std::vector<UsageRecord>& records) {
  std::map<std::pair<std::string, std::string>, TresValues> sums;
  for (const UsageRecord& record : records) {
    AddTres(sums[{record.account, ""}], record.used.tres, 1);
    AddTres(sums[{record.account, record.user}], record.used.tres, 1);
  }
  std::vector<UsageLine> lines;
  lines.reserve(sums.size());
  for (const auto& [who, seconds] : sums)
    lines.push_back({.group = who.first, .user = who.second, .seconds = seconds});
  return lines;
}

std::vector<UsageLine> ByUser(const std::vector<UsageRecord>& records, Text tres, bool grouped) {
  std::map<std::pair<Text, Text>, UsageLine> sums;
  for (const UsageRecord& record : records) {
    UsageLine& line = sums[{record.user, grouped ? Text() : Text(record.account)}];
    absl::StrAppend(&line.group, line.user.empty() ? "" : ", ", record.account);
    line.user = record.user;
    AddTres(line.seconds, record.used.tres, 1);
  }
  std::vector<UsageLine> lines;
  lines.reserve(sums.size());
  for (auto& [who, line] : sums) lines.push_back(std::move(line));
  std::ranges::stable_sort(lines, std::greater(),
                           [tres](const UsageLine& line) { return ValueOf(line.seconds, tres); });
  return lines;
}

}  // namespace weft
