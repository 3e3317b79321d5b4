// weft hosts, token and revoke: which machines belong to the cluster.
#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/table.h"
#include "cli/options/options.h"
#include "cli/options/values.h"

namespace weft {
namespace {

absl::Status ListHosts() {
  WEFT_ASSIGN_OR_RETURN(const Hosts hosts, Client().ListHosts());
  std::vector<Words> rows;
  rows.reserve(hosts.records.size());
  for (const HostRecord& host : hosts.records)
    rows.push_back({host.name, host.enrolment.empty() ? "revoked" : "joined",
                    ShowTime(host.changed_at, "").text});
  PrintFitted({"HOST", "STATE", "SINCE"}, rows);
  return absl::OkStatus();
}

int WithHosts(const Options& options, const Words& words,
              absl::FunctionRef<absl::Status(const std::string&)> act) {
  const auto names = ApplyOptions(options, words, Operands::kAnywhere);
  if (!names.ok()) return FailUsage(names.status());
  return ExitStatus(names->empty() ? Invalid("name the hosts, as in n[1-3],login")
                                   : act(absl::StrJoin(*names, ",")));
}

}  // namespace

int ListHosts(const Words& words) {
  Options options;
  AddHelp(options,
          {"", "Lists the hosts that have joined the cluster, and those that are revoked."}, 'h');
  const absl::Status status = ApplyOnlyOptions(options, words, "WEFT_HOSTS_");
  return status.ok() ? ExitStatus(ListHosts()) : FailUsage(status);
}

int Token(const Words& words) {
  uint32_t seconds = 900;
  Options options = {
      {"valid", 0, "SECONDS", "How long the token is valid (default: 900)", SetCount(seconds)}};
  AddHelp(options,
          {"[OPTION]... HOSTS",
           "Prints a token with which each of these hosts can run `weft join` once."},
          'h');
  return WithHosts(options, words, [&seconds](const std::string& hosts) {
    WEFT_ASSIGN_OR_RETURN(const std::string token, Client().MakeToken(hosts, Duration(seconds)));
    PrintLine(token);
    return absl::OkStatus();
  });
}

int Revoke(const Words& words) {
  Options options;
  AddHelp(options, {"HOSTS", "Revokes these hosts' certificates, and disconnects their agents."},
          'h');
  return WithHosts(options, words,
                   [](const std::string& hosts) { return Client().RevokeHosts(hosts); });
}

}  // namespace weft
