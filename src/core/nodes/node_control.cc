#include "core/nodes/node_control.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "core/attempts/booting.h"
#include "core/attempts/reports.h"
#include "core/nodes/agents.h"
#include "core/nodes/hardware_faults.h"
#include "core/nodes/node_events.h"
#include "policy/access.h"

namespace weft {
namespace {

// What a word after State= asks for.
struct StateChange {
  std::optional<NodeState> state;
  PowerRequest power = PowerRequest::kNone;
  bool drains_first = false;  // Until the node is powered down.
  bool stops_jobs = false;
  bool is_fault = false;
  bool is_future = false;
  bool drops_agent = false;  // The node does not respond until its agent has connected again.
};

absl::StatusOr<StateChange> ParseStateChange(const std::string& text) {
  const std::string word = absl::AsciiStrToUpper(text);
  if (word.empty()) return StateChange{};
  if (word == "DRAIN" || word == "FAIL")
    return StateChange{.state = NodeState::kDrain, .is_fault = word == "FAIL"};
  if (word == "DOWN") return StateChange{.state = NodeState::kDown, .stops_jobs = true};
  if (word == "FUTURE")
    return StateChange{.state = NodeState::kDown, .stops_jobs = true, .is_future = true};
  if (word == "RESUME" || word == "UNDRAIN" || word == "IDLE")
    return StateChange{NodeState::kInService};
  if (word == "NORESP" || word == "NO_RESP") return StateChange{.drops_agent = true};
  if (word == "POWER_UP") return StateChange{.power = PowerRequest::kUp};
  if (word == "POWER_DOWN" || word == "POWER_DOWN_ASAP" || word == "POWER_DOWN_FORCE")
    return StateChange{std::nullopt, PowerRequest::kDown, word != "POWER_DOWN",
                       word == "POWER_DOWN_FORCE"};
  return Invalid(
      "Invalid node state specified: ", Quoted(text),
      " is not DRAIN, DOWN, FAIL, FUTURE, NORESP, RESUME, UNDRAIN, IDLE, POWER_UP, POWER_DOWN, "
      "POWER_DOWN_ASAP or POWER_DOWN_FORCE");
}

bool TakesOutOfService(const StateChange& change) {
  return change.state.value_or(NodeState::kInService) != NodeState::kInService;
}

absl::Status CheckUpdateValues(const Settings& settings, const NodeUpdate& update,
                               const StateChange& change) {
  for (const auto& [what, text] : {std::pair<Text, std::string>("reason", update.reason),
                                   {"comment", update.comment.value_or("")},
                                   {"extra text", update.extra.value_or("")},
                                   {"InstanceId", update.instance_id.value_or("")},
                                   {"InstanceType", update.instance_type.value_or("")}}) {
    if (text.size() > kMaxTextBytes)
      return Invalid("The ", what, " has ", text.size(), " bytes, and the limit is ",
                     kMaxTextBytes);
  }
  const bool changes_more = !update.state.empty() || update.HasLabels() || update.resume_after;
  if (update.reason.empty() && ((TakesOutOfService(change) && !change.is_future) || !changes_more))
    return Invalid("You must specify a reason when DOWNING or DRAINING a node");
  if (change.power != PowerRequest::kNone && !settings.power.IsOn())
    return Refused("Invalid node state specified: ", Printable(update.state),
                   " needs SuspendProgram and ResumeProgram in slurm.conf");
  if (update.resume_after > kUnlimited ||
      (update.resume_after >= Duration() && !TakesOutOfService(change)))
    return Invalid(
        "Invalid node state specified: ResumeAfter needs State=DRAIN or DOWN, and a number of "
        "seconds");
  return absl::OkStatus();
}

// Applies all but the base state and the drain.
NodeRecord UpdatedRecord(NodeRecord record, const NodeUpdate& update, const StateChange& change,
                         Time now) {
  record.comment = update.comment.value_or(record.comment);
  record.extra = update.extra.value_or(record.extra);
  record.instance_id = update.instance_id.value_or(record.instance_id);
  record.instance_type = update.instance_type.value_or(record.instance_type);
  if (change.state || update.resume_after)
    record.resume_at = update.resume_after.value_or(Duration(-1)) < Duration()
                           ? kNoTime
                           : now + update.resume_after.value_or(Duration());
  const bool is_on = record.power == PowerState::kOn || record.power == PowerState::kPoweringUp;
  if (change.power != PowerRequest::kNone)
    record.power_request =
        is_on == (change.power == PowerRequest::kUp) ? PowerRequest::kNone : change.power;
  if (change.state != NodeState::kInService) return record;
  // The administrator says that the node has done what it was waited for to do.
  if (record.power == PowerState::kPoweringDown) record.power = PowerState::kOff;
  if (record.IsRebooting()) record.reboot.reset();
  return record;
}

void UpdateNode(State& state, NodeIndex index, const NodeUpdate& update, const StateChange& change,
                NodeCause cause) {
  const NodeState before = state.live().node(index).record.state();
  cause.is_future = change.is_future;
  // Nobody would stop a sound node's jobs.
  if (change.is_fault ||
      (change.state == NodeState::kDown && !change.is_future && before == NodeState::kInService &&
       !state.live().node(index).jobs.empty()))
    cause.fault = "reported by an administrator";
  if (change.state || (change.power == PowerRequest::kNone && !update.reason.empty()))
    ApplyNodeEvent(state, index, EventFor(change.state.value_or(before)), cause);
  state.nodes().SetRecord(
      index, UpdatedRecord(state.live().node(index).record, update, change, state.now()));
  if (change.power == PowerRequest::kUp && !state.live().node(index).record.down)
    WithdrawFromNode(state, index, NodeActor::kPowerSaving);
  if (change.drains_first && state.live().node(index).record.power_request == PowerRequest::kDown) {
    cause.actor = NodeActor::kPowerSaving;
    if (cause.reason.empty()) cause.reason = "Powering down";
    DrainNode(state, index, std::move(cause));
  }
  const std::shared_ptr<const AgentLink> agent = state.live().node(index).agent;
  if (change.drops_agent && agent) state.batch().Dismiss(agent->id);
  // With no agent to confirm that the node's jobs are dead, the administrator's word has to do.
  if (change.stops_jobs) agent ? StopJobsOnNode(state, index) : FailJobsOnDeadNode(state, index);
  if (change.is_fault) InterruptJobsOnNode(state, index, update.reason);
  // A node that is resumed checks its hardware again.
  if (change.state == NodeState::kInService && agent && !agent->ServesAllNodes())
    SendSetup(state, *agent);
  // A job may have waited for the reboot that the administrator has declared over.
  if (change.state == NodeState::kInService) AdvanceBootingJobs(state, index);
}

}  // namespace

absl::StatusOr<std::vector<NodeIndex>> CheckNodeUpdate(const Snapshot& live, const Caller& caller,
                                                       const NodeUpdate& update) {
  if (caller.own_node.empty()) WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a node"));
  WEFT_ASSIGN_OR_RETURN(
      std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", live.cluster().ResolveNodes(update.nodes)));
  WEFT_ASSIGN_OR_RETURN(const StateChange change, ParseStateChange(update.state));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  if (!caller.is_admin && (nodes.size() > 1 || change.stops_jobs || change.drops_agent ||
                           change.power != PowerRequest::kNone || update.HasLabels() ||
                           live.cluster().nodes[nodes.front()].name != caller.own_node))
    return Denied(caller.own_node,
                  " is not among AdminHosts, so its root can only drain and resume that node");
  WEFT_RETURN_IF_ERROR(CheckUpdateValues(live.cluster().settings, update, change));
  for (const NodeIndex index : nodes) {
    const NodeRecord& record = live.node(index).record;
    if (update.state.empty() && !update.reason.empty() && record.InService()) {
      return Invalid("Invalid node state specified: ", record.name,
                     " is in service, so a reason needs State=DRAIN or DOWN");
    }
  }
  return nodes;
}

absl::Status UpdateNodes(State& state, const Caller& caller, const NodeUpdate& update) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes,
                        CheckNodeUpdate(state.live(), caller, update));
  const StateChange change = *ParseStateChange(update.state);
  const Owner by = caller.is_admin ? caller.owner : Owner{.user = "root"};
  for (const NodeIndex index : nodes)
    UpdateNode(state, index, update, change,
               {.reason = update.reason, .user = by.user, .uid = by.uid});
  return absl::OkStatus();
}

void TendResumeAfter(State& state, NodeIndex index) {
  const Time due = state.live().node(index).record.resume_at;
  if (due == kNoTime) return;
  if (due > state.now()) return state.nodes().RequestUpkeep(due);
  ApplyNodeEvent(state, index, NodeEvent::kResume, {});
  if (const auto agent = state.live().node(index).agent; agent && !agent->ServesAllNodes())
    SendSetup(state, *agent);
}

std::vector<NodeIndex> KnownNodes(const Cluster& cluster, Text host_list) {
  std::vector<std::string> names = ExpandHostList(host_list).value_or(std::vector<std::string>());
  std::erase_if(names, [&cluster](const std::string& name) {
    return !cluster.FindNode(name) && !cluster.node_sets.contains(name) && name != "ALL";
  });
  return cluster.ResolveNodes(FoldHostList(names)).value_or(std::vector<NodeIndex>());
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
