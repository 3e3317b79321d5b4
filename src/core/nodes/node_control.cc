#include "core/nodes/node_control.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "core/nodes/agents.h"
#include "core/attempts/hooks.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/reports.h"
#include "policy/access.h"
#include "query/config_change.h"

namespace weft {
namespace {

absl::StatusOr<std::optional<NodeMark>> ParseMark(const std::string& text) {
  const std::string word = absl::AsciiStrToUpper(text);
  if (word.empty()) return std::nullopt;
  if (word == "DRAIN" || word == "FAIL") return NodeMark::kDrain;
  if (word == "DOWN") return NodeMark::kDown;
  if (word == "RESUME" || word == "UNDRAIN" || word == "IDLE") return NodeMark::kInService;
  return Invalid("Invalid node state specified: ", Quoted(text),
                 " is not DRAIN, DOWN, FAIL, RESUME, UNDRAIN or IDLE");
}

}  // namespace

void MarkNode(State& state, NodeIndex index, NodeMark mark, const std::string& reason,
              const Owner& by) {
  NodeStatus status = state.live().node(index).status;
  if (status.mark != NodeMark::kInService && status.marked_at < state.now())
    state.KeepOutage({status.marked_at, state.now(), state.cluster().nodes[index].Capacity()});
  status = mark == NodeMark::kInService
               ? NodeStatus{.name = status.name, .boot_id = status.boot_id, .gpus = status.gpus}
               : NodeStatus{status.name, mark,        reason,         by.user,
                            by.uid,      state.now(), status.boot_id, status.gpus};
  state.SetNodeStatus(index, std::move(status));
}

void FailTenants(State& state, NodeIndex index) {
  const std::vector<Tenant> tenants = state.live().node(index).tenants;
  for (const Tenant& tenant : tenants) {
    const Job& job = *state.live().FindJob(tenant.job);
    if (job.state != JobState::kCompleting) StopJob(state, job, JobState::kNodeFail);
  }
}

void BuryTenants(State& state, NodeIndex index) {
  const std::vector<Tenant> tenants = state.live().node(index).tenants;
  for (const Tenant& tenant : tenants) AcceptDeath(state, tenant.job, tenant.position);
}

absl::StatusOr<std::vector<NodeIndex>> CheckNodeUpdate(const Snapshot& live, const Caller& caller,
                                                       const NodeUpdate& update) {
  if (caller.own_node.empty()) WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a node"));
  WEFT_ASSIGN_OR_RETURN(
      std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", live.cluster().ResolveNodes(update.nodes)));
  WEFT_ASSIGN_OR_RETURN(const std::optional<NodeMark> mark, ParseMark(update.state));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  if (!caller.is_admin && (nodes.size() > 1 || mark == NodeMark::kDown ||
                           live.cluster().nodes[nodes.front()].name != caller.own_node))
    return Denied(caller.own_node,
                  " is not among AdminHosts, so its root can only drain and resume that node");
  if (update.reason.size() > kMaxTextBytes) {
    return Invalid("The reason has ", update.reason.size(), " bytes, and the limit is ",
                   kMaxTextBytes);
  }
  if (mark != NodeMark::kInService && update.reason.empty()) {
    return Invalid("You must specify a reason when DOWNING or DRAINING a node");
  }
  for (const NodeIndex index : nodes) {
    const NodeStatus& status = live.node(index).status;
    if (!mark && status.mark == NodeMark::kInService) {
      return Invalid("Invalid node state specified: ", status.name,
                     " is in service, so a reason needs State=DRAIN or DOWN");
    }
  }
  return nodes;
}

absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes,
                        CheckNodeUpdate(state.live(), caller, update));
  const std::optional<NodeMark> mark = *ParseMark(update.state);
  const Owner by = caller.is_admin ? caller.owner : Owner{.user = "root"};
  for (const NodeIndex index : nodes) {
    MarkNode(state, index, mark.value_or(state.live().node(index).status.mark), update.reason, by);
    const std::shared_ptr<const AgentLink> agent = state.live().node(index).agent;
    // With no agent to confirm that its jobs are dead, the administrator's word has to do.
    if (mark == NodeMark::kDown) agent ? FailTenants(state, index) : BuryTenants(state, index);
    if (mark == NodeMark::kInService && agent && !agent->node.empty()) SendSetup(state, *agent);
  }
  return absl::OkStatus();
}

void DrainNode(State& state, NodeIndex index, Text by, const std::string& reason) {
  const NodeStatus& status = state.live().node(index).status;
  // The hardware check's drain ends by itself, so any other cause takes its place.
  if (status.mark == NodeMark::kInService ||
      (status.marked_by == kHardwareCheck && status.reason != reason))
    MarkNode(state, index, NodeMark::kDrain, reason.substr(0, kMaxTextBytes),
             {.user = std::string(by)});
}

void UndrainNode(State& state, NodeIndex index, Text by) {
  if (state.live().node(index).status.marked_by != by) return;
  MarkNode(state, index, NodeMark::kInService, "", {});
  // The hardware check may have found a fault while the node was drained for something else.
  const std::shared_ptr<const AgentLink> agent = state.live().node(index).agent;
  if (agent && agent->survey && !agent->survey->faults.empty())
    DrainNode(state, index, kHardwareCheck, absl::StrJoin(agent->survey->faults, "; "));
}

void ApplyConfiguredMarks(State& state, absl::FunctionRef<bool(const Node&)> is_news) {
  for (NodeIndex index = 0; index < state.cluster().nodes.size(); ++index) {
    const Node& node = state.cluster().nodes[index];
    if (!TakesConfiguredMark(state.live().node(index).status, node,
                             node.mark != NodeMark::kInService && is_news(node)))
      continue;
    MarkNode(state, index, node.mark, node.mark_reason, {.user = std::string(kConfiguration)});
    if (node.mark == NodeMark::kDown) FailTenants(state, index);
  }
}

}  // namespace weft
