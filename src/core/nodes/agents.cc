#include "core/nodes/agents.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "core/attempts/hooks.h"
#include "core/attempts/reports.h"
#include "core/nodes/node_control.h"
#include "core/nodes/not_responding.h"
#include "core/nodes/trust.h"

namespace weft {
namespace {

void Reconcile(State& state, const AgentLink& link, const Hello& hello) {
  std::set<StepId> known(hello.steps.begin(), hello.steps.end());
  std::set<JobId> jobs;
  for (const NodeIndex index : state.NodesOf(link)) {
    for (const NodeJob& running : state.live().node(index).jobs) jobs.insert(running.job);
  }
  for (const JobId id : jobs) RepeatOrders(state, id, link.id, known);
  // The controller has given these up. Each is forgotten once its end is reported.
  for (const StepId& stray : known) {
    if (stray.kind != StepKind::kHealthCheck)
      state.Send(link.id, {.kind = OrderKind::kStop, .step_id = stray});
  }
}

// Often enough that three may be lost.
Duration HeartbeatOf(const HostSettings& hosts) {
  Duration limit(40);
  for (const Duration each : {hosts.agent_timeout, hosts.lease}) {
    if (each > Duration()) limit = std::min(limit, each);
  }
  return std::max(limit / 4, Duration(1));
}

// An agent can drain only a node of its own. One that stands in names the node, unless the run's
// shepherd was lost; the fault is then that of the job's first node.
std::optional<NodeIndex> NodeAtFault(const State& state, const AgentLink& link,
                                     const Report& report) {
  if (!link.node.empty()) return state.cluster().FindNode(link.node);
  const Job* job = state.live().FindJob(report.step_id.job);
  return state.cluster().FindNode(report.result.node.empty() && job != nullptr && job->attempt
                                      ? job->attempt->allocation->nodes.front().node
                                      : report.result.node);
}

void AcceptFault(State& state, const AgentLink& link, const Report& report) {
  const std::optional<NodeIndex> index = NodeAtFault(state, link, report);
  if (index)
    DrainNode(state, *index, absl::StrCat("job ", report.step_id.job.value()), report.result.fault);
}

}  // namespace

absl::Status ConnectAgent(State& state, AgentId agent, const Hello& hello) {
  if (hello.protocol + 1 < kProtocol || hello.protocol > kProtocol + 1)
    return Refused("Incompatible versions of client and server code: the agent speaks protocol ",
                   hello.protocol, " and the controller ", kProtocol, "; they may differ by one");
  const Cluster& cluster = state.cluster();
  if (!hello.node.empty() && !cluster.FindNode(hello.node) &&
      !IsRelay(cluster.settings.hosts, hello.node))
    return Invalid("Invalid node name specified: the configuration has no node or login host ",
                   Quoted(hello.node));
  // Its list of runs may lack some that were launched since.
  if (!state.IsLatest(hello.node, agent))
    return Refused("the agent has connected again since this hello");
  for (const auto& [earlier, link] : state.links()) {
    if (link->node == hello.node) state.Dismiss(earlier);
  }
  const auto link = std::make_shared<const AgentLink>(AgentLink{.id = agent,
                                                                .node = hello.node,
                                                                .takes_setup = hello.awaits_setup,
                                                                .protocol = hello.protocol});
  for (const NodeIndex index : state.NodesOf(*link)) {
    NodeStatus status = state.live().node(index).status;
    const std::string last_boot = std::exchange(status.boot_id, hello.boot_id);
    state.SetNodeStatus(index, std::move(status));
    if (!last_boot.empty() && last_boot != hello.boot_id) StopJobsOnNode(state, index);
    WelcomeBack(state, index);
  }
  state.SetLink(link);
  SendSetup(state, *link);
  Reconcile(state, *link, hello);
  CheckHealth(state, agent);
  return absl::OkStatus();
}

void SendSetup(State& state, AgentLink link) {
  if (!link.takes_setup) return;
  const Cluster& cluster = state.cluster();
  NodeSetup setup{.rules = cluster.settings.node_rules,
                  .config = link.node.empty() ? nullptr : cluster.text,
                  .heartbeat = HeartbeatOf(cluster.settings.hosts)};
  std::set<std::string> files;
  for (const NodeIndex index : state.NodesOf(link)) {
    if (!link.node.empty()) setup.node = cluster.nodes[index];
    for (const Device& device : cluster.nodes[index].devices)
      files.insert(device.files.begin(), device.files.end());
  }
  setup.device_files = {files.begin(), files.end()};
  state.Send(link.id,
             {.kind = OrderKind::kSetUp, .setup = std::make_shared<NodeSetup>(std::move(setup))});
  ++link.registrations_due;
  state.SetLink(std::make_shared<const AgentLink>(std::move(link)));
}

void AcceptRegistration(State& state, AgentId agent, Registration registration) {
  constexpr size_t kMostGpus = 1024;
  const auto found = state.links().find(agent);
  if (found == state.links().end() || registration.gpus.size() > kMostGpus) return;
  // An unasked survey that crosses a new setup is of the old configuration.
  if (registration.unasked == (found->second->registrations_due > 0)) return;
  const auto link = std::make_shared<AgentLink>(*found->second);
  if (!registration.unasked) --link->registrations_due;
  link->registration = std::move(registration);
  state.SetLink(link);
  if (link->registrations_due > 0 || link->node.empty()) return;
  for (const NodeIndex index : state.NodesOf(*link)) {
    NodeStatus status = state.live().node(index).status;
    if (state.cluster().nodes[index].detects_gpus && !link->registration->gpus.empty())
      status.gpus = link->registration->gpus;
    state.SetNodeStatus(index, std::move(status));
    if (link->registration->faults.empty()) {
      UndrainNode(state, index, kHardwareCheck);
    } else {
      DrainNode(state, index, kHardwareCheck, absl::StrJoin(link->registration->faults, "; "));
    }
  }
}

void AcceptReport(State& state, AgentId agent, const Report& report) {
  if (report.step_id.kind == StepKind::kHealthCheck) AcceptHealth(state, agent, report);
  if (const auto link = state.links().find(agent);
      link != state.links().end() && !report.result.fault.empty())
    AcceptFault(state, *link->second, report);
  if (AcceptEnd(state, agent, report))
    state.Send(agent, {.kind = OrderKind::kForget, .step_id = report.step_id});
}

}  // namespace weft
