#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/allowances.h"
#include "cli/options/values.h"

namespace weft {
namespace {

Words Row(std::string name, const ShareView& view, const TresValue& allocation) {
  const Allowance allowance = AllowanceOf(view, allocation);
  return {std::move(name), allowance.unit, absl::StrFormat("%.0f", allowance.allowed),
          absl::StrFormat("%.0f", allowance.used), absl::StrFormat("%.1f", allowance.Percent())};
}

absl::Status ShowBalance(const Words& wanted, bool with_users) {
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, Client().ListAccounts());
  std::vector<Words> rows;
  std::set<std::string> missing(wanted.begin(), wanted.end());
  for (const ShareView& view : listing.associations) {
    const Entity& entity = view.entity;
    const bool user = entity.kind == EntityKind::kMember;
    const std::string& account = user ? entity.account : entity.name;
    if (!view.shows_usage || (!wanted.empty() && std::ranges::count(wanted, account) == 0))
      continue;
    for (const TresValue& allocation : AllocationsOf(view)) {
      missing.erase(account);
      rows.push_back(Row(user ? account + "/" + entity.name : account, view, allocation));
      for (const ShareView& member : listing.associations) {
        if (!with_users || user || member.entity.account != account || !member.shows_usage)
          continue;
        rows.push_back(Row("  " + member.entity.name, member, allocation));
        rows.back()[2].clear();
      }
    }
  }
  if (!missing.empty())
    return absl::NotFoundError(absl::StrCat("no account ", Quoted(*missing.begin()),
                                            " that you can see has an allocation (GrpTRESMins)"));
  if (rows.empty()) {
    PrintLine("No account that you can see has an allocation (GrpTRESMins).");
  } else {
    PrintFitted({"ACCOUNT", "UNIT", ">ALLOCATION", ">USED", ">%USED"}, rows);
  }
  return absl::OkStatus();
}

}  // namespace

int Balance(const Words& words) {
  bool with_users = false;
  Options options = {{"users", 'u', "", "Show each user's usage too", SetFlag(with_users)}};
  AddHelp(options,
          {"[OPTION]... [ACCOUNT]...",
           "Shows each account's allocation, and how much of it is used, running jobs included."},
          'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  return ExitStatus(
      ShowBalance(SplitList(absl::AsciiStrToLower(absl::StrJoin(*operands, ","))), with_users));
}

}  // namespace weft
