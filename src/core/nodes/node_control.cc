#include "core/nodes/node_control.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "core/attempts/reports.h"
#include "core/nodes/agents.h"
#include "core/nodes/node_events.h"
#include "policy/access.h"

namespace weft {
namespace {

absl::StatusOr<std::optional<NodeState>> ParseNodeState(const std::string& text) {
  const std::string word = absl::AsciiStrToUpper(text);
  if (word.empty()) return std::nullopt;
  if (word == "DRAIN" || word == "FAIL") return NodeState::kDrain;
  if (word == "DOWN") return NodeState::kDown;
  if (word == "RESUME" || word == "UNDRAIN" || word == "IDLE") return NodeState::kInService;
  return Invalid("Invalid node state specified: ", Quoted(text),
                 " is not DRAIN, DOWN, FAIL, RESUME, UNDRAIN or IDLE");
}

}  // namespace

absl::StatusOr<std::vector<NodeIndex>> CheckNodeUpdate(const Snapshot& live, const Caller& caller,
                                                       const NodeUpdate& update) {
  if (caller.own_node.empty()) WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a node"));
  WEFT_ASSIGN_OR_RETURN(
      std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", live.cluster().ResolveNodes(update.nodes)));
  WEFT_ASSIGN_OR_RETURN(const std::optional<NodeState> wanted, ParseNodeState(update.state));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  if (!caller.is_admin && (nodes.size() > 1 || wanted == NodeState::kDown ||
                           live.cluster().nodes[nodes.front()].name != caller.own_node))
    return Denied(caller.own_node,
                  " is not among AdminHosts, so its root can only drain and resume that node");
  if (update.reason.size() > kMaxTextBytes) {
    return Invalid("The reason has ", update.reason.size(), " bytes, and the limit is ",
                   kMaxTextBytes);
  }
  if (wanted != NodeState::kInService && update.reason.empty()) {
    return Invalid("You must specify a reason when DOWNING or DRAINING a node");
  }
  for (const NodeIndex index : nodes) {
    const NodeRecord& record = live.node(index).record;
    if (!wanted && record.InService()) {
      return Invalid("Invalid node state specified: ", record.name,
                     " is in service, so a reason needs State=DRAIN or DOWN");
    }
  }
  return nodes;
}

absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes,
                        CheckNodeUpdate(state.live(), caller, update));
  const std::optional<NodeState> wanted = *ParseNodeState(update.state);
  const Owner by = caller.is_admin ? caller.owner : Owner{.user = "root"};
  for (const NodeIndex index : nodes) {
    ApplyNodeEvent(
        state, index, EventFor(wanted.value_or(state.live().node(index).record.state())),
        {.actor = NodeActor::kUser, .reason = update.reason, .user = by.user, .uid = by.uid});
    const std::shared_ptr<const AgentLink> agent = state.live().node(index).agent;
    // With no agent to confirm that the node's jobs are dead, the administrator's word has to do.
    if (wanted == NodeState::kDown)
      agent ? StopJobsOnNode(state, index) : FailJobsOnDeadNode(state, index);
    // A node that is resumed checks its hardware again.
    if (wanted == NodeState::kInService && agent && !agent->ServesAllNodes())
      SendSetup(state, *agent);
  }
  return absl::OkStatus();
}

void ApplyConfiguredStates(State& state, absl::FunctionRef<bool(const Node&)> is_news) {
  for (NodeIndex index = 0; index < state.cluster().nodes.size(); ++index) {
    const Node& node = state.cluster().nodes[index];
    if (!TakesConfiguredState(state.live().node(index).record, node,
                              node.state != NodeState::kInService && is_news(node)))
      continue;
    ApplyNodeEvent(state, index, NodeEvent::kResume, {});
    ApplyNodeEvent(state, index, EventFor(node.state), {NodeActor::kConfiguration, node.reason});
    if (node.state == NodeState::kDown) StopJobsOnNode(state, index);
  }
}

}  // namespace weft
