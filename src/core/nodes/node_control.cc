#include "core/nodes/node_control.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "core/attempts/hooks.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/reports.h"
#include "core/nodes/agents.h"
#include "policy/access.h"
#include "query/config_change.h"

namespace weft {
namespace {

absl::StatusOr<std::optional<NodeState>> ParseMark(const std::string& text) {
  const std::string word = absl::AsciiStrToUpper(text);
  if (word.empty()) return std::nullopt;
  if (word == "DRAIN" || word == "FAIL") return NodeState::kDrain;
  if (word == "DOWN") return NodeState::kDown;
  if (word == "RESUME" || word == "UNDRAIN" || word == "IDLE") return NodeState::kInService;
  return Invalid("Invalid node state specified: ", Quoted(text),
                 " is not DRAIN, DOWN, FAIL, RESUME, UNDRAIN or IDLE");
}

}  // namespace

void MarkNode(State& state, NodeIndex index, NodeState mark, const std::string& reason,
              const Owner& by) {
  NodeStatus status = state.live().node(index).status;
  if (status.state != NodeState::kInService && status.set_at < state.now())
    state.KeepOutage({status.set_at, state.now(), state.cluster().nodes[index].Capacity()});
  status = mark == NodeState::kInService
               ? NodeStatus{.name = status.name, .boot_id = status.boot_id, .gpus = status.gpus}
               : NodeStatus{status.name, mark,        reason,         by.user,
                            by.uid,      state.now(), status.boot_id, status.gpus};
  state.SetNodeStatus(index, std::move(status));
}

void StopJobsOnNode(State& state, NodeIndex index) {
  const std::vector<NodeJob> jobs = state.live().node(index).jobs;
  for (const NodeJob& running : jobs) {
    const Job& job = *state.live().FindJob(running.job);
    if (job.state != JobState::kCompleting) StopJob(state, job, JobState::kNodeFail);
  }
}

void FailJobsOnDeadNode(State& state, NodeIndex index) {
  const std::vector<NodeJob> jobs = state.live().node(index).jobs;
  for (const NodeJob& running : jobs) AcceptDeath(state, running.job, running.position);
}

absl::StatusOr<std::vector<NodeIndex>> CheckNodeUpdate(const Snapshot& live, const Caller& caller,
                                                       const NodeUpdate& update) {
  if (caller.own_node.empty()) WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a node"));
  WEFT_ASSIGN_OR_RETURN(
      std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", live.cluster().ResolveNodes(update.nodes)));
  WEFT_ASSIGN_OR_RETURN(const std::optional<NodeState> mark, ParseMark(update.state));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  if (!caller.is_admin && (nodes.size() > 1 || mark == NodeState::kDown ||
                           live.cluster().nodes[nodes.front()].name != caller.own_node))
    return Denied(caller.own_node,
                  " is not among AdminHosts, so its root can only drain and resume that node");
  if (update.reason.size() > kMaxTextBytes) {
    return Invalid("The reason has ", update.reason.size(), " bytes, and the limit is ",
                   kMaxTextBytes);
  }
  if (mark != NodeState::kInService && update.reason.empty()) {
    return Invalid("You must specify a reason when DOWNING or DRAINING a node");
  }
  for (const NodeIndex index : nodes) {
    const NodeStatus& status = live.node(index).status;
    if (!mark && status.state == NodeState::kInService) {
      return Invalid("Invalid node state specified: ", status.name,
                     " is in service, so a reason needs State=DRAIN or DOWN");
    }
  }
  return nodes;
}

absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes,
                        CheckNodeUpdate(state.live(), caller, update));
  const std::optional<NodeState> mark = *ParseMark(update.state);
  const Owner by = caller.is_admin ? caller.owner : Owner{.user = "root"};
  for (const NodeIndex index : nodes) {
    MarkNode(state, index, mark.value_or(state.live().node(index).status.state), update.reason, by);
    const std::shared_ptr<const AgentLink> agent = state.live().node(index).agent;
    // With no agent to confirm that its jobs are dead, the administrator's word has to do.
    if (mark == NodeState::kDown)
      agent ? StopJobsOnNode(state, index) : FailJobsOnDeadNode(state, index);
    if (mark == NodeState::kInService && agent && !agent->node.empty()) SendSetup(state, *agent);
  }
  return absl::OkStatus();
}

void DrainNode(State& state, NodeIndex index, Text by, const std::string& reason) {
  const NodeStatus& status = state.live().node(index).status;
  // The hardware check's drain ends by itself, so any other cause takes its place.
  if (status.state == NodeState::kInService ||
      (status.set_by == kHardwareCheck && status.reason != reason))
    MarkNode(state, index, NodeState::kDrain, reason.substr(0, kMaxTextBytes),
             {.user = std::string(by)});
}

void UndrainNode(State& state, NodeIndex index, Text by) {
  if (state.live().node(index).status.set_by != by) return;
  MarkNode(state, index, NodeState::kInService, "", {});
  // The hardware check may have found a fault while the node was drained for something else.
  const std::shared_ptr<const AgentLink> agent = state.live().node(index).agent;
  if (agent && agent->registration && !agent->registration->faults.empty())
    DrainNode(state, index, kHardwareCheck, absl::StrJoin(agent->registration->faults, "; "));
}

void ApplyConfiguredMarks(State& state, absl::FunctionRef<bool(const Node&)> is_news) {
  for (NodeIndex index = 0; index < state.cluster().nodes.size(); ++index) {
    const Node& node = state.cluster().nodes[index];
    if (!TakesConfiguredMark(state.live().node(index).status, node,
                             node.state != NodeState::kInService && is_news(node)))
      continue;
    MarkNode(state, index, node.state, node.reason, {.user = std::string(kConfiguration)});
    if (node.state == NodeState::kDown) StopJobsOnNode(state, index);
  }
}

}  // namespace weft
