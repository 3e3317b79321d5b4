#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/report.h"
#include "cli/json/accounts.h"
#include "cli/json/document.h"
#include "cli/options/values.h"
#include "os/users.h"

namespace weft {
namespace {

struct SshareRequest {
  ReportStyle style;
  Words accounts;
  Words users = {FindUser(Uid(getuid())).name};
  Words clusters;
  bool all = false;
  bool only_users = false;
  bool long_form = false;
  bool partitions = false;
  JsonStyle json;
};

struct ShareRow {
  const ShareView& view;
  Text cluster;
  size_t indent;

  bool IsUser() const { return view.entity.kind == EntityKind::kMember; }
  bool IsRoot() const { return view.depth == 0; }
};

using S = const ShareRow&;

Cell Figure(bool shown, double value) { return shown ? absl::StrFormat("%f", value) : ""; }

Cell Minutes(S r, const TresValues& seconds) {
  TresValues minutes;
  AddTres(minutes, seconds, 1.0 / 60);
  return r.view.shows_usage ? absl::StrJoin(minutes, ",",
                                            [](std::string* text, const TresValue& each) {
                                              absl::StrAppendFormat(text, "%s=%.0f", each.name,
                                                                    std::floor(each.value + 1e-9));
                                            })
                            : "";
}

// clang-format off
constexpr auto kShareFields = std::to_array<Field<ShareRow>>({
    {{0, "Account", "Account", -20}, [](S r) -> Cell { return std::string(r.indent, ' ') + (r.IsUser() ? r.view.entity.account : r.view.entity.name); }},
    {{0, "Cluster", "Cluster", 10}, [](S r) -> Cell { return r.cluster; }},
    {{0, "EffectvUsage", "EffectvUsage", 13}, [](S r) { return Figure(r.view.shows_usage, r.view.effective_usage); }},
    {{0, "FairShare", "FairShare", 10}, [](S r) { return Figure(r.view.shows_usage && r.IsUser(), r.view.fair_share); }},
    {{0, "GrpTRESMins", "GrpTRESMins", 30}, [](S r) -> Cell { return r.view.entity.Value("GrpTRESMins"); }},
    {{0, "GrpTRESRaw", "GrpTRESRaw", 30}, [](S r) { return Minutes(r, r.view.used.tres); }},
    {{0, "ID", "ID", 6}, [](S r) -> Cell { return r.view.entity.id; }},
    {{0, "LevelFS", "LevelFS", 10}, [](S r) { return Figure(r.view.shows_usage && !r.IsRoot() && r.view.entity.Value("Fairshare") != "parent", r.view.level); }},
    {{0, "NormShares", "NormShares", 11}, [](S r) { return Figure(true, r.view.normal_shares); }},
    {{0, "NormUsage", "NormUsage", 11}, [](S r) { return Figure(r.view.shows_usage && !r.IsRoot(), r.view.normal_usage); }},
    {{0, "Partition", "Partition", 12}, [](S r) -> Cell { return r.view.entity.partition; }},
    {{0, "RawShares", "RawShares", 10}, [](S r) -> Cell { return r.IsRoot() ? "" : r.view.entity.Value("Fairshare"); }},
    {{0, "RawUsage", "RawUsage", 11}, [](S r) -> Cell { return r.view.shows_usage ? absl::StrFormat("%.0f", std::floor(r.view.used.billed)) : ""; }},
    {{0, "TRESRunMins", "TRESRunMins", 30}, [](S r) { return Minutes(r, r.view.run_seconds); }},
    {{0, "User", "User", 10}, [](S r) -> Cell { return r.IsUser() ? r.view.entity.name : ""; }},
});
// clang-format on

bool Selects(const SshareRequest& request, const Entity& entity) {
  const bool user = entity.kind == EntityKind::kMember;
  if (!request.accounts.empty() &&
      std::ranges::count(request.accounts, user ? entity.account : entity.name) == 0)
    return false;
  return user ? request.all || std::ranges::count(request.users, entity.name) > 0
              : !request.only_users;
}

absl::Status Show(const SshareRequest& request) {
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, client.ListAccounts());
  if (request.json.is_wanted) {
    const AccountDirectory directory(listing);
    JsonShares shares;
    for (const ShareView& view : listing.associations) {
      if (Selects(request, view.entity)) shares.associations.push_back({&directory, &view});
    }
    request.json.Print(listing.cluster, "shares", shares);
    return absl::OkStatus();
  }
  const std::string format = absl::StrCat(
      "Account,User,", request.partitions ? "Partition," : "", "RawShares,NormShares,RawUsage,",
      request.long_form ? "NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,TRESRunMins"
                        : "EffectvUsage,FairShare");
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(request.style, format, NamesOf(kShareFields)));
  printer.PrintHeader();
  std::vector<uint32_t> above;  // The depths of the row's ancestors that are shown.
  for (const ShareView& view : listing.associations) {
    std::erase_if(above, [&view](uint32_t depth) { return depth >= view.depth; });
    if (!Selects(request, view.entity)) continue;
    printer.PrintRow([&](size_t field) {
      return kShareFields.at(field).get({view, listing.cluster, above.size()});
    });
    above.push_back(view.depth);
  }
  return absl::OkStatus();
}

}  // namespace

int Sshare(const Words& words) {
  SshareRequest request;
  Options options = {
      {"accounts", 'A', "NAMES", "Only these accounts", SetList(request.accounts)},
      {"users", 'u', "NAMES", "These users, rather than you", SetList(request.users)},
      {"all", 'a', "", "Every user", SetFlag(request.all)},
      {"Users", 'U', "", "Leave out the rows of the accounts themselves",
       SetFlag(request.only_users)},
      {"long", 'l', "", "Also show the figures behind the fair share, and the TRES-minutes",
       SetFlag(request.long_form)},
      {"partition", 'm', "", "Show the partition of each user's row", SetFlag(request.partitions)},
      HelpFormatOption([] { return NamesOf(kShareFields); }),
      ClustersOption(request.clusters),
      VerboseOption(),
  };
  AddJsonOptions(options, request.json);
  AddReportOptions(options, request.style);
  AddHelp(options,
          {"[OPTION]...", "Lists accounts and users, with their shares and what they have used.",
           [] { return DescribeFields(NamesOf(kShareFields)); }});
  if (const absl::Status status = ApplyOnlyOptions(options, words, "SSHARE_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(Show(request));
}

}  // namespace weft
