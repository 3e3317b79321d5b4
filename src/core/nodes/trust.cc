#include "core/nodes/trust.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

bool IsForAdministrators(const HostSettings& hosts, Text name) {
  return std::ranges::count(hosts.admin_hosts, name) > 0 ||
         std::ranges::count(hosts.controllers, name, &ControllerHost::name) > 0;
}

absl::Status CheckTokenName(Text name) {
  constexpr size_t kLongest = 64;
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (!name.empty() && name.size() <= kLongest && std::ranges::all_of(name, is_plain))
    return absl::OkStatus();
  return Invalid(Quoted(name), " cannot name a token: use 1 to ", kLongest,
                 " letters, digits, dots, dashes and underscores");
}

absl::Status CheckNoRelay(const HostSettings& hosts, Text name) {
  if (!IsRelay(hosts, name)) return absl::OkStatus();
  return Denied(name, " is a login, admin or controller host, which no reusable token admits");
}

void Record(State& state, const std::vector<std::string>& names, const std::string& enrolment,
            const std::string& token = "") {
  Hosts hosts = *state.live().hosts;
  for (const std::string& name : names) {
    auto place = std::ranges::lower_bound(hosts.records, name, {}, &HostRecord::name);
    if (place == hosts.records.end() || place->name != name) place = hosts.records.emplace(place);
    *place = {name, enrolment, state.now(), state.live().sequence + 1, token};
  }
  state.SetHosts(std::move(hosts));
  const std::set<std::string> named(names.begin(), names.end());
  std::vector<AgentId> agents;
  for (const auto& [agent, link] : state.nodes().links()) {
    if (named.contains(link->node)) agents.push_back(agent);
  }
  for (const AgentId agent : agents) {
    state.nodes().DropLink(agent);
    state.batch().Dismiss(agent);
  }
}

}  // namespace

bool IsRelay(const HostSettings& hosts, Text name) {
  return std::ranges::count(hosts.login_hosts, name) > 0 || IsForAdministrators(hosts, name);
}

absl::Status CheckEnrolled(const Snapshot& live, Text host, Text enrolment) {
  const HostRecord* record = live.hosts->Find(host);
  if (record != nullptr && !enrolment.empty() && record->enrolment == enrolment)
    return absl::OkStatus();
  return absl::UnauthenticatedError(absl::StrCat("Access/permission denied: the certificate of ",
                                                 Printable(host),
                                                 " is revoked; the host must join again"));
}

TrustLevel TrustLevelOf(const Snapshot& live, const std::string& host, Uid uid, bool privileged) {
  const HostSettings& hosts = live.cluster().settings.hosts;
  // A host that joined with a reusable token stays a compute node, whatever it is listed as later.
  if (const HostRecord* record = live.hosts->Find(host);
      record == nullptr || record->token.empty()) {
    if (privileged && IsForAdministrators(hosts, host)) return TrustLevel::kAdministrator;
    if (!privileged && IsRelay(hosts, host)) return TrustLevel::kUser;
  }
  const std::optional<NodeIndex> index = live.cluster().FindNode(host);
  const auto is_theirs = [&](const NodeJob& running) {
    return live.FindJob(running.job)->spec->owner.uid == uid;
  };
  return index && std::ranges::any_of(live.node(*index).jobs, is_theirs) ? TrustLevel::kJobOwner
                                                                         : TrustLevel::kNone;
}

std::string OwnNodeOf(const Snapshot& live, const std::string& host, Uid uid) {
  return uid == Uid(0) && live.layout->FindNode(host) ? host : "";
}

absl::Status EnrolHost(State& state, const std::string& name, const std::string& enrolment,
                       uint64_t token_sequence) {
  const HostRecord* record = state.live().hosts->Find(name);
  if (record != nullptr && record->enrolment == enrolment)
    return absl::OkStatus();  // The host repeats its request, since the first answer was lost.
  if (record != nullptr && record->sequence > token_sequence)
    return Denied(name, record->enrolment.empty() ? " was revoked" : " has joined",
                  " since the token was made");
  if (!state.cluster().FindNode(name) && !IsRelay(state.cluster().settings.hosts, name))
    return Invalid("Invalid node name specified: ", Quoted(name),
                   " is no NodeName, and is not among LoginHosts or AdminHosts");
  Record(state, {name}, enrolment);
  return absl::OkStatus();
}

absl::Status RevokeHosts(State& state, Text host_list) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ExpandHostList(host_list));
  for (const std::string& name : names) {
    if (state.live().hosts->Find(name) == nullptr)
      return Invalid("Invalid node name specified: ", Quoted(name), " has never joined");
  }
  Record(state, names, "");
  return absl::OkStatus();
}

absl::Status AddReusableToken(State& state, ReusableToken token) {
  constexpr size_t kMostTokens = 1000;
  WEFT_RETURN_IF_ERROR(CheckTokenName(token.name));
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ExpandHostList(token.hosts));
  for (const std::string& name : names)
    WEFT_RETURN_IF_ERROR(CheckNoRelay(state.cluster().settings.hosts, name));
  Hosts hosts = *state.live().hosts;
  // A revoked token stays on the list until its name or its place is needed.
  const bool is_full = hosts.tokens.size() >= kMostTokens;
  std::erase_if(hosts.tokens, [&](const ReusableToken& each) {
    return each.revoked_at != kNoTime && (is_full || each.name == token.name);
  });
  if (std::ranges::count(hosts.tokens, token.name, &ReusableToken::name) > 0)
    return Refused("there is a token ", Quoted(token.name),
                   " already; choose another name, or revoke it");
  if (hosts.tokens.size() >= kMostTokens)
    return Refused("there are ", hosts.tokens.size(), " reusable tokens, and the limit is ",
                   kMostTokens);
  token.made_at = state.now();
  token.sequence = state.live().sequence;
  hosts.tokens.push_back(std::move(token));
  state.SetHosts(std::move(hosts));
  return absl::OkStatus();
}

absl::Status EnrolNode(State& state, const std::string& name, const std::string& enrolment,
                       Text token_id) {
  const std::shared_ptr<const Hosts> hosts = state.live().hosts;
  const auto token = std::ranges::find_if(
      hosts->tokens, [token_id](const ReusableToken& each) { return each.id == token_id; });
  if (token == hosts->tokens.end() || token->revoked_at != kNoTime)
    return Denied("the token is revoked");
  if (token->expires != kNoTime && state.now() >= token->expires)
    return Denied("the token expired ", FormatCompact(state.now() - token->expires), " ago");
  WEFT_RETURN_IF_ERROR(CheckNoRelay(state.cluster().settings.hosts, name));
  const std::optional<NodeIndex> index = state.cluster().FindNode(name);
  if (!index) return Invalid("Invalid node name specified: ", Quoted(name), " is no NodeName");
  if (const HostRecord* record = hosts->Find(name)) {
    if (record->enrolment == enrolment) return absl::OkStatus();
    if (record->enrolment.empty() && record->token.empty() && record->sequence > token->sequence)
      return Denied(name, " was revoked since the token was made");
  }
  // Otherwise any node with the token could take over the jobs of another.
  if (const auto& agent = state.live().node(*index).agent; agent && !agent->ServesAllNodes())
    return Denied("the agent of ", name,
                  " is connected, and a reusable token does not displace it");
  Record(state, {name}, enrolment, token->name);
  return absl::OkStatus();
}

absl::Status RevokeToken(State& state, Text name) {
  Hosts hosts = *state.live().hosts;
  const auto token = std::ranges::find_if(
      hosts.tokens, [name](const ReusableToken& each) { return each.name == name; });
  if (token == hosts.tokens.end()) return Invalid("there is no reusable token ", Quoted(name));
  if (token->revoked_at != kNoTime) return absl::OkStatus();
  token->revoked_at = state.now();
  std::vector<std::string> joined;
  for (const HostRecord& record : hosts.records) {
    if (record.token == name) joined.push_back(record.name);
  }
  state.SetHosts(std::move(hosts));
  Record(state, joined, "", std::string(name));
  return absl::OkStatus();
}

}  // namespace weft
