#include "cli/slurm/scontrol/agents.h"

#include <netdb.h>

#include <array>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/format/node_text.h"
#include "cli/slurm/squeue/steps.h"
#include "os/process.h"

namespace weft {
namespace {

absl::StatusOr<std::string> NumericAddressOf(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  int error = getaddrinfo(host.c_str(), nullptr, &hints, &found);
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  std::array<char, NI_MAXHOST> text{};
  if (error == 0)
    error = getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0,
                        NI_NUMERICHOST);
  if (error != 0) return Invalid("cannot resolve ", Quoted(host), ": ", gai_strerror(error));
  return found->ai_family == AF_INET6 ? absl::StrCat("[", text.data(), "]") : text.data();
}

absl::StatusOr<Words> StepsOnNode(Session& session, const std::string& node) {
  WEFT_ASSIGN_OR_RETURN(
      const JobListing listing,
      session.client.ListJobs(
          {.filter = {.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting},
                      .nodes = node}}));
  Words steps;
  for (const UsageRow& row : RunningSteps(listing, {})) {
    if (std::ranges::count(ExpandHostList(row.nodes).value_or(Words()), node) > 0)
      steps.push_back(absl::StrCat(row.job().id.value(), ".", row.step));
  }
  return steps;
}

}  // namespace

absl::Status ShowAliases(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  const std::string host = words.empty() ? ShortHostName() : words.front();
  Words names;
  for (const NodeView& view : cluster.nodes) {
    if (view.node.HostName() == host) names.push_back(view.node.name);
  }
  if (!names.empty()) PrintLine(absl::StrJoin(names, " "));
  return absl::OkStatus();
}

absl::Status ShowAgent(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  const std::string name =
      words.empty() ? GetVariable("SLURMD_NODENAME").value_or(ShortHostName()) : words.front();
  auto view =
      std::ranges::find(cluster.nodes, name, [](const NodeView& each) { return each.node.name; });
  if (view == cluster.nodes.end())
    view = std::ranges::find(cluster.nodes, name,
                             [](const NodeView& each) { return each.node.HostName(); });
  if (view == cluster.nodes.end()) return Invalid("Node ", Printable(name), " not found");
  const NodeVitals& vitals = view->vitals;
  if (!vitals.load) return Refused("the agent of ", view->node.name, " is not connected");
  WEFT_ASSIGN_OR_RETURN(const Words steps, StepsOnNode(session, view->node.name));
  const auto print = [](Text key, const auto&... value) {
    PrintLine(absl::StrFormat("%-24s = ", key), value...);
  };
  print("Active Steps", steps.empty() ? "NONE" : absl::StrJoin(steps, ", "));
  if (vitals.sockets > 0 && vitals.cores > 0) {
    print("Actual CPUs", vitals.threads);
    print("Actual Boards", 1);
    print("Actual sockets", vitals.sockets);
    print("Actual cores", vitals.cores / vitals.sockets);
    print("Actual threads per core", vitals.threads / vitals.cores);
    print("Actual real memory", vitals.memory.value(), " MB");
  }
  print("Boot time", ShowTime(vitals.agent_start_time, "").text);
  print("Hostname", Printable(view->node.HostName()));
  print("Slurmd PID", vitals.agent_pid);
  print("Version", vitals.agent_version);
  return absl::OkStatus();
}

absl::Status PrintAddresses(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const Words names, ExpandHostList(absl::StrJoin(words, ",")));
  if (names.empty()) return Invalid("Invalid input: use getaddrs HOSTS");
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  for (const std::string& name : names) {
    const NodeView* view = FindNode(cluster, name);
    if (view == nullptr) return Invalid("Node ", name, " not found");
    WEFT_ASSIGN_OR_RETURN(const std::string address,
                          NumericAddressOf(view->address.empty() ? name : view->address));
    PrintLine(name, ": ", address, ":", view->port);
  }
  return absl::OkStatus();
}

}  // namespace weft
