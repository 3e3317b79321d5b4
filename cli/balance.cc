#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/client.h"
#include "cli/common/values.h"

namespace weft {
namespace {

// In hours. Memory counts in GiB.
std::string Hours(Text tres, double seconds) {
  return absl::StrFormat("%.0f", seconds / 3600 / (tres == kMemoryTres ? 1024 : 1));
}

Words Row(std::string name, const ShareView& view, const TresValue& allocation) {
  const double allowed = allocation.value * 60;
  const double used =
      ValueOf(view.used.tres, allocation.name) + ValueOf(view.uncharged, allocation.name);
  return {std::move(name),
          absl::StrCat(allocation.name == kMemoryTres ? "GiB" : allocation.name, "-hours"),
          Hours(allocation.name, allowed), Hours(allocation.name, used),
          absl::StrFormat("%.1f", allowed > 0 ? 100 * used / allowed : 100)};
}

absl::Status Show(const Words& wanted, bool with_users) {
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, Client().ListAccounts());
  std::vector<Words> rows;
  std::set<std::string> missing(wanted.begin(), wanted.end());
  for (const ShareView& view : listing.associations) {
    const Entity& entity = view.entity;
    const bool user = entity.kind == EntityKind::kMember;
    const std::string& account = user ? entity.account : entity.name;
    if (!view.shows_usage || (!wanted.empty() && std::ranges::count(wanted, account) == 0))
      continue;
    for (const TresValue& allocation :
         ParseTresCounts(entity.Value("GrpTRESMins")).value_or(TresValues())) {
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
  Options options = {{"users", 'u', "", "Show each user's part too", SetFlag(with_users)}};
  AddHelp(options,
          {"[OPTION]... [ACCOUNT]...",
           "Shows each account's allocation, and how much of it is used, running jobs included."},
          'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  return ExitStatus(
      Show(SplitList(absl::AsciiStrToLower(absl::StrJoin(*operands, ","))), with_users));
}

}  // namespace weft
