#include "core/nodes/reboots.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/text.h"
#include "core/attempts/advance.h"
#include "core/attempts/booting.h"
#include "core/attempts/hooks.h"
#include "core/nodes/node_events.h"
#include "policy/access.h"

namespace weft {
namespace {

absl::StatusOr<std::optional<NodeState>> ParseNextState(Text text) {
  if (text.empty()) return std::nullopt;
  if (absl::EqualsIgnoreCase(text, "RESUME")) return NodeState::kInService;
  if (absl::EqualsIgnoreCase(text, "DOWN")) return NodeState::kDown;
  return Invalid("Invalid node state specified: nextstate=", Printable(text),
                 " is not RESUME or DOWN");
}

void SetReboot(State& state, NodeIndex index, std::optional<Reboot> reboot) {
  NodeRecord record = state.live().node(index).record;
  record.reboot = std::move(reboot);
  state.nodes().SetRecord(index, std::move(record));
}

// Ends the reboot, and the drain that it has set.
void DropReboot(State& state, NodeIndex index) {
  SetReboot(state, index, std::nullopt);
  ApplyNodeEvent(state, index, NodeEvent::kWithdraw, {NodeActor::kReboot});
}

void FailReboot(State& state, NodeIndex index, NodeEvent event, const std::string& reason) {
  // What a reboot sets ends when the node is back, so a node that was to stay down is set down in
  // the user's name.
  const std::optional<Reboot> reboot = state.live().node(index).record.reboot;
  NodeCause cause{.actor = NodeActor::kReboot, .user = "weftctld"};
  if (reboot && reboot->next_state == NodeState::kDown)
    cause = {.user = reboot->cause.user, .uid = reboot->cause.uid};
  cause.reason = reason.substr(0, kMaxTextBytes);
  DropReboot(state, index);
  ApplyNodeEvent(state, index, event, std::move(cause));
  StopBootingJobs(state, index, reason);
}

void IssueReboot(State& state, NodeIndex index, Reboot& reboot) {
  const NodeEntry& node = state.live().node(index);
  state.batch().Send(node.agent->id, HookOrder(state, {kNoJob, 0, StepKind::kReboot, index},
                                               {state.cluster().settings.hooks.reboot,
                                                node.record.name,
                                                {"SLURM_SCRIPT_CONTEXT=reboot"}}));
  reboot.issued_at = state.now();
  SetReboot(state, index, reboot);
}

}  // namespace

absl::Status RebootNodes(State& state, const Caller& caller, const RebootRequest& request) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "reboot a node"));
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", state.cluster().ResolveNodes(request.nodes)));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  WEFT_ASSIGN_OR_RETURN(const std::optional<NodeState> next_state,
                        ParseNextState(request.next_state));
  if (request.reason.size() > kMaxTextBytes)
    return Invalid("The reason has ", request.reason.size(), " bytes, and the limit is ",
                   kMaxTextBytes);
  if (!request.cancel && state.cluster().settings.hooks.reboot.programs.empty())
    return Refused(
        "Requested operation not supported on this system: slurm.conf has no RebootProgram");
  const NodeCause cause{NodeActor::kReboot, request.reason.empty() ? "Reboot ASAP" : request.reason,
                        state.now(), caller.owner.user, caller.owner.uid};
  for (const NodeIndex index : nodes) {
    const NodeRecord& record = state.live().node(index).record;
    // A node that is off or is rebooting will start afresh anyway.
    if (!record.ShouldRespond()) continue;
    if (request.cancel) {
      if (!record.reboot) continue;
      SetReboot(state, index, std::nullopt);
      WithdrawFromNode(state, index, NodeActor::kReboot);
      continue;
    }
    SetReboot(state, index, Reboot{cause, next_state});
    if (request.asap) DrainNode(state, index, cause);
  }
  return absl::OkStatus();
}

void RebootJobNodes(State& state, JobId id) {
  const Job* found = state.live().FindJob(id);
  if (found == nullptr || !found->attempt || found->attempt->phase != Phase::kBooting) return;
  Job job = *found;
  const bool has_program = !state.cluster().settings.hooks.reboot.programs.empty();
  for (const NodeAllocation& held : job.attempt->allocation->nodes) {
    const std::optional<NodeIndex> index = state.live().layout->FindNode(held.node);
    // A node that is off will start afresh anyway.
    if (!index || !state.live().node(*index).IsUp()) continue;
    const NodeEntry& node = state.live().node(*index);
    if (!has_program || node.jobs.size() > 1) {
      ReplaceWarning(job, "--reboot: ",
                     absl::StrCat(held.node, " was not rebooted, since ",
                                  has_program ? "it holds another job" : "RebootProgram is gone"));
      continue;
    }
    const Owner& owner = job.spec->owner;
    Reboot reboot = node.record.reboot.value_or(Reboot{
        {NodeActor::kReboot, "Reboot for job " + job.Label(), state.now(), owner.user, owner.uid}});
    IssueReboot(state, *index, reboot);
    state.nodes().RequestUpkeep(state.now());
  }
  AdvanceAllNodes(state, std::move(job));
}

void TendReboot(State& state, NodeIndex index) {
  const NodeEntry& node = state.live().node(index);
  if (!node.record.reboot) return;
  Reboot reboot = *node.record.reboot;
  const Settings& settings = state.cluster().settings;
  if (reboot.issued_at == kNoTime) {
    if (!node.jobs.empty() || !node.IsUp()) return;
    if (settings.hooks.reboot.programs.empty()) return DropReboot(state, index);
    IssueReboot(state, index, reboot);
  }
  // A controller that has just started gives the agent time to connect.
  const Time deadline = std::max(reboot.issued_at, state.live().node(index).unresponsive_since) +
                        settings.power.resume_timeout;
  if (deadline > state.now()) return state.nodes().RequestUpkeep(deadline);
  FailReboot(state, index, NodeEvent::kSetDown, "reboot timed out");
}

void FinishReboot(State& state, NodeIndex index) {
  const std::optional<Reboot> reboot = state.live().node(index).record.reboot;
  if (!reboot) {
    // The node may be back after its reboot has timed out.
    if (state.cluster().settings.hosts.return_to_service)
      ApplyNodeEvent(state, index, NodeEvent::kWithdraw, {NodeActor::kReboot});
    return;
  }
  DropReboot(state, index);
  if (!reboot->next_state) return;
  NodeCause cause = reboot->cause;
  cause.actor = NodeActor::kUser;
  cause.reason += ": reboot complete";
  ApplyNodeEvent(state, index, EventFor(*reboot->next_state), std::move(cause));
}

void AcceptRebootReport(State& state, AgentId agent, const Report& report) {
  // A reboot that works may well cut its own program off.
  const StepResult& result = report.result;
  const auto index = state.cluster().FindNode(result.node);
  if (!index || result.stopped || result.lost || result.launch_error.empty()) return;
  const NodeEntry& node = state.live().node(*index);
  if (node.record.IsRebooting() && node.agent && node.agent->id == agent)
    FailReboot(state, *index, NodeEvent::kDrain, "RebootProgram error: " + result.launch_error);
}

}  // namespace weft
