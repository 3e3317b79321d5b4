// weft hosts, token and revoke: which machines belong to the cluster.
#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/table.h"
#include "cli/options/options.h"
#include "cli/options/values.h"
#include "codec/controller.h"
#include "os/process.h"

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

Text StateOfToken(const ReusableToken& token, Time now) {
  if (token.revoked_at != kNoTime) return "revoked";
  return token.expires != kNoTime && token.expires <= now ? "expired" : "valid";
}

absl::Status ListReusableTokens() {
  WEFT_ASSIGN_OR_RETURN(const Hosts hosts, Client().ListHosts());
  std::vector<Words> rows;
  for (const ReusableToken& token : hosts.tokens) {
    Words joined;
    for (const HostRecord& host : hosts.records) {
      if (host.token == token.name && !host.enrolment.empty()) joined.push_back(host.name);
    }
    std::ranges::sort(joined, HostLess);
    rows.push_back({token.name, std::string(StateOfToken(token, Now())), token.hosts,
                    joined.empty() ? "none" : FoldHostList(joined),
                    ShowTime(token.made_at, "").text, ShowTime(token.expires, "never").text});
  }
  PrintFitted({"TOKEN", "STATE", "NODES", "JOINED", "MADE", "EXPIRES"}, rows);
  return absl::OkStatus();
}

absl::StatusOr<std::string> AskForReusableToken(const std::string& name, const std::string& hosts,
                                                uint32_t seconds) {
  v1::ReusableTokenRequest request;
  request.set_name(name);
  request.set_hosts(hosts);
  request.set_lifetime(seconds);
  WEFT_ASSIGN_OR_RETURN(const v1::Name reply,
                        Client().Call(methods::kMakeReusableToken, request, Repeat::kNever));
  return reply.name();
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

int ListTokens(const Words& words) {
  Options options;
  AddHelp(options, {"", "Lists the reusable tokens, and the nodes that have joined with each."},
          'h');
  const absl::Status status = ApplyOnlyOptions(options, words, "WEFT_TOKENS_");
  return status.ok() ? ExitStatus(ListReusableTokens()) : FailUsage(status);
}

int Token(const Words& words) {
  constexpr uint32_t kUsualSeconds = 900;
  uint32_t seconds = 0;
  std::optional<std::string> name;
  Options options = {
      {"reusable", 0, "NAME",
       "Make a token for an image, with which compute nodes can join any number of times",
       [&name](Text value) { return SetText(name.emplace())(value); }},
      {"valid", 0, "SECONDS",
       "How long the token is valid (default: 900, or until it is revoked if it is reusable)",
       SetCount(seconds)}};
  AddHelp(options,
          {"[OPTION]... HOSTS",
           "Prints a token with which each of these hosts can run `weft join` once."},
          'h');
  return WithHosts(options, words, [&](const std::string& hosts) {
    WEFT_ASSIGN_OR_RETURN(
        const std::string token,
        name ? AskForReusableToken(*name, hosts, seconds)
             : Client().MakeToken(hosts, Duration(seconds > 0 ? seconds : kUsualSeconds)));
    PrintLine(token);
    return absl::OkStatus();
  });
}

int Revoke(const Words& words) {
  std::optional<std::string> token;
  Options options = {{"token", 0, "NAME",
                      "Revoke this reusable token instead, and the nodes that have joined with it",
                      [&token](Text value) { return SetText(token.emplace())(value); }}};
  AddHelp(options, {"HOSTS", "Revokes these hosts' certificates, and disconnects their agents."},
          'h');
  const auto names = ApplyOptions(options, words, Operands::kAnywhere);
  if (!names.ok()) return FailUsage(names.status());
  if (token.has_value() == !names->empty())
    return ExitStatus(Invalid("name the hosts, as in n[1-3],login, or else give --token"));
  if (!token) return ExitStatus(Client().RevokeHosts(absl::StrJoin(*names, ",")));
  v1::Name request;
  request.set_name(*token);
  return ExitStatus(Client().Call(methods::kRevokeToken, request, Repeat::kSafe).status());
}

}  // namespace weft
