#include <unistd.h>

#include "cli/account_fields.h"
#include "cli/commands.h"
#include "cli/common/client.h"
#include "cli/common/values.h"
#include "os/users.h"

namespace weft {
namespace {

struct Request {
  ReportStyle style;
  std::vector<std::string> accounts;
  std::vector<std::string> users = {FindUser(Uid(getuid())).name};
  std::vector<std::string> clusters;
  bool all = false;
  bool only_users = false;
};

absl::Status Show(const Request& request) {
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  WEFT_ASSIGN_OR_RETURN(const Accounts accounts, client.ListAccounts());
  const auto has = [](const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
  };
  return PrintAssociations(
      request.style, "Account%-20,User,RawShares", accounts, cluster.header.name,
      [&](const Association& each) {
        return (request.accounts.empty() || has(request.accounts, each.account)) &&
               (each.user.empty() ? !request.only_users
                                  : request.all || has(request.users, each.user));
      });
}

}  // namespace

int Sshare(const Words& words) {
  Request request;
  Options options = {
      {"accounts", 'A', "NAMES", "Only these accounts", SetList(request.accounts)},
      {"users", 'u', "NAMES", "These users, rather than you", SetList(request.users)},
      {"all", 'a', "", "Every user", SetFlag(request.all)},
      {"Users", 'U', "", "Leave out the rows of the accounts themselves",
       SetFlag(request.only_users)},
      ClustersOption(request.clusters),
      Unsupported("long", 'l', "", "usage is not weighed against shares"),
  };
  AddReportOptions(options, request.style);
  AddHelp(options, {"[OPTION]...", "Lists accounts and their shares.",
                    [] { return DescribeFields(NamesOf(AccountFields())); }});
  if (const absl::Status status = ApplyOnlyOptions(options, words, "SSHARE_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(Show(request));
}

}  // namespace weft
