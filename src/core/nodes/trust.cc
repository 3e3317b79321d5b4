#include "core/nodes/trust.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

bool IsForAdministrators(const HostSettings& hosts, Text name) {
  return std::ranges::count(hosts.admin_hosts, name) > 0 ||
         std::ranges::count(hosts.controllers, name, &ControllerHost::name) > 0;
}

void Record(State& state, const std::vector<std::string>& names, const std::string& enrolment) {
  Hosts hosts = *state.live().hosts;
  for (const std::string& name : names) {
    auto place = std::ranges::lower_bound(hosts.records, name, {}, &HostRecord::name);
    if (place == hosts.records.end() || place->name != name) place = hosts.records.emplace(place);
    *place = {name, enrolment, state.now(), state.live().sequence + 1};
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
  if (privileged && IsForAdministrators(hosts, host)) return TrustLevel::kAdministrator;
  if (!privileged && IsRelay(hosts, host)) return TrustLevel::kUser;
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

}  // namespace weft
