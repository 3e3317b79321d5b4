#include "core/node_control.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "core/hooks.h"
#include "core/lifecycle.h"
#include "policy/access.h"

namespace weft {
namespace {

constexpr Text kConfiguration = "slurm.conf";

void FailTenants(State& state, NodeIndex index) {
  const std::vector<Tenant> tenants = state.live().node(index).tenants;
  for (const Tenant& tenant : tenants) {
    const Job& job = *state.live().FindJob(tenant.job);
    if (job.state != JobState::kCompleting) StopJob(state, job, JobState::kNodeFail);
  }
}

// With no agent to confirm it, the administrator's word that the node is down has to do.
void AbandonTenants(State& state, NodeIndex index) {
  const NodeEntry node = state.live().node(index);
  if (node.agent) return;
  for (const Tenant& tenant : node.tenants) {
    const Job* live = state.live().FindJob(tenant.job);
    if (live == nullptr || !live->run) continue;
    const Job job = *live;
    for (const uint32_t first : {kFirstProlog, kFirstEpilog})
      AcceptEnd(state, AgentId(),
                {{job.id, job.restarts, first + tenant.position}, {.lost = true}});
    for (const Step& step : job.run->steps)
      AcceptEnd(state, AgentId(), {{job.id, job.restarts, step.id}, {.lost = true}});
    if (tenant.position == 0)
      AcceptEnd(state, AgentId(), {{job.id, job.restarts, 0}, {.lost = true}});
  }
}

void Mark(State& state, NodeIndex index, NodeMark mark, const std::string& reason,
          const Owner& by) {
  NodeStatus status = state.live().node(index).status;
  if (status.mark != NodeMark::kInService && status.marked_at < state.now())
    state.KeepOutage({status.marked_at, state.now(), state.cluster().nodes[index].Capacity()});
  status =
      mark == NodeMark::kInService
          ? NodeStatus{.name = status.name, .boot_id = status.boot_id}
          : NodeStatus{status.name, mark, reason, by.user, by.uid, state.now(), status.boot_id};
  state.SetNodeStatus(index, std::move(status));
  if (mark != NodeMark::kDown) return;
  FailTenants(state, index);
  AbandonTenants(state, index);
}

absl::StatusOr<std::optional<NodeMark>> ParseMark(const std::string& text) {
  const std::string word = absl::AsciiStrToUpper(text);
  if (word.empty()) return std::nullopt;
  if (word == "DRAIN" || word == "FAIL") return NodeMark::kDrain;
  if (word == "DOWN") return NodeMark::kDown;
  if (word == "RESUME" || word == "UNDRAIN" || word == "IDLE") return NodeMark::kInService;
  return Invalid("Invalid node state specified: ", Quoted(text),
                 " is not DRAIN, DOWN, FAIL, RESUME, UNDRAIN or IDLE");
}

void Reconcile(State& state, AgentId agent, const Hello& hello) {
  std::set<RunId> known(hello.runs.begin(), hello.runs.end());
  std::vector<JobId> jobs;
  state.live().jobs.ForEach([&jobs](const JobEntry& entry) {
    if (HoldsNodes(entry.job.state)) jobs.push_back(entry.job.id);
  });
  for (const JobId id : jobs) RepeatOrders(state, id, agent, known);
  // The controller has given these up. Each is forgotten once its end is reported.
  for (const RunId& stray : known) {
    if (stray.step < kFirstHealthCheck) state.Send(agent, {.kind = OrderKind::kStop, .run = stray});
  }
}

}  // namespace

absl::Status ConnectAgent(State& state, AgentId agent, const Hello& hello) {
  std::vector<NodeIndex> nodes(state.cluster().nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  const auto link = std::make_shared<AgentLink>(AgentLink{agent, hello.unenforced});
  if (hello.node.empty()) {
    state.SetStandIn(link);
  } else if (const auto index = state.cluster().FindNode(hello.node)) {
    nodes = {*index};
  } else {
    return Invalid("Invalid node name specified: the configuration has no node ",
                   Quoted(hello.node));
  }
  for (const NodeIndex index : nodes) {
    NodeStatus status = state.live().node(index).status;
    const std::string last_boot = std::exchange(status.boot_id, hello.boot_id);
    state.SetNodeStatus(index, std::move(status));
    if (!last_boot.empty() && last_boot != hello.boot_id) FailTenants(state, index);
  }
  for (const NodeIndex index : nodes) state.SetNodeAgent(index, link);
  Reconcile(state, agent, hello);
  CheckHealth(state, agent);
  return absl::OkStatus();
}

void DisconnectAgent(State& state, AgentId agent) {
  if (state.stand_in() && state.stand_in()->id == agent) state.SetStandIn(nullptr);
  for (NodeIndex index = 0; index < state.cluster().nodes.size(); ++index) {
    const NodeEntry& node = state.live().node(index);
    if (node.agent && node.agent->id == agent) state.SetNodeAgent(index, nullptr);
  }
}

void AcceptReport(State& state, AgentId agent, const Report& report) {
  if (report.run.step >= kFirstHealthCheck) AcceptHealth(state, agent, report);
  if (AcceptEnd(state, agent, report))
    state.Send(agent, {.kind = OrderKind::kForget, .run = report.run});
}

absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a node"));
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", state.cluster().ResolveNodes(update.nodes)));
  WEFT_ASSIGN_OR_RETURN(const std::optional<NodeMark> mark, ParseMark(update.state));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  if (update.reason.size() > kMaxTextBytes) {
    return Invalid("The reason has ", update.reason.size(), " bytes, and the limit is ",
                   kMaxTextBytes);
  }
  if (mark != NodeMark::kInService && update.reason.empty()) {
    return Invalid("You must specify a reason when DOWNING or DRAINING a node");
  }
  for (const NodeIndex index : nodes) {
    const NodeStatus& status = state.live().node(index).status;
    if (!mark && status.mark == NodeMark::kInService) {
      return Invalid("Invalid node state specified: ", status.name,
                     " is in service, so a reason needs State=DRAIN or DOWN");
    }
  }
  for (const NodeIndex index : nodes) {
    Mark(state, index, mark.value_or(state.live().node(index).status.mark), update.reason,
         caller.owner);
  }
  return absl::OkStatus();
}

void DrainNode(State& state, NodeIndex index, Text by, const std::string& reason) {
  const NodeStatus& status = state.live().node(index).status;
  if (status.mark == NodeMark::kInService)
    Mark(state, index, NodeMark::kDrain, reason.substr(0, kMaxTextBytes),
         {.user = std::string(by)});
}

void UndrainNode(State& state, NodeIndex index, Text by) {
  if (state.live().node(index).status.marked_by == by)
    Mark(state, index, NodeMark::kInService, "", {});
}

void ApplyConfiguredMarks(State& state) {
  for (NodeIndex index = 0; index < state.cluster().nodes.size(); ++index) {
    const Node& node = state.cluster().nodes[index];
    const NodeStatus& status = state.live().node(index).status;
    const bool by_admin = status.mark != NodeMark::kInService && status.marked_by != kConfiguration;
    if (!by_admin && (status.mark != node.mark || status.reason != node.mark_reason)) {
      Mark(state, index, node.mark, node.mark_reason, {.user = std::string(kConfiguration)});
    }
  }
}

}  // namespace weft
