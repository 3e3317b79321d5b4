// The state machine of a node. The record is stored under the node's name, so it outlives the
// configuration line that declared the node, and its index.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/views.h"

namespace weft {

// Who took a node out of service. The values are stored.
enum class NodeActor : uint8_t {
  kUser,           // With scontrol.
  kConfiguration,  // State= or DownNodes in slurm.conf.
  kResponseCheck,  // The node's agent has not responded for SlurmdTimeout.
  kHardwareCheck,  // The machine falls short of its configuration.
  kHealthCheck,    // HealthCheckProgram.
  kProlog,
  kEpilog,
  kJobFault,       // A job could not be started or killed there.
  kReboot,         // `scontrol reboot ASAP`, or a reboot that has failed.
  kPowerSaving,    // POWER_DOWN_ASAP, or a node that has not come up within ResumeTimeout.
  kHardwareWatch,  // The agent has seen a GPU or an InfiniBand port fail.
};

// Who set a node down or drained it, why, and when.
struct NodeCause {
  NodeActor actor = NodeActor::kUser;
  std::string reason;
  Time since;
  std::string user;  // With kUser, kReboot and kPowerSaving.
  Uid uid;
  JobId job;          // With kJobFault.
  std::string fault;  // The kind of fault, such as "Xid 79". Empty if the node is not at fault.
  bool is_future = false;  // State=FUTURE: the node is down because it does not exist yet.

  bool operator==(const NodeCause&) const = default;
};

// A reboot that waits for the node's jobs, or is under way.
struct Reboot {
  NodeCause cause;
  std::optional<NodeState> next_state;  // Missing: as before the request.
  Time issued_at;                       // When RebootProgram was ordered.

  bool operator==(const Reboot&) const = default;
};

struct NodeRecord {
  std::string name;
  // The base state, which is up unless this is set. A node that is down keeps no job.
  std::optional<NodeCause> down;
  // A flag that is independent of the base state. A drained node takes no new job.
  std::optional<NodeCause> drain;
  std::string boot_id;
  std::vector<DetectedGpu> gpus;  // As last detected.

  PowerState power = PowerState::kOn;
  Time power_since;
  PowerRequest power_request = PowerRequest::kNone;
  Duration boot_duration{};  // How long the node last took to power up. Zero: not known.
  std::optional<Reboot> reboot;
  Time resume_at;  // ResumeAfter
  std::string comment;
  std::string extra;
  Time repaired_at;  // When it last came back from a fault. kNever while it is still away.
  // A cloud's names for the machine, as the site's programs have given them.
  std::string instance_id;
  std::string instance_type;

  bool operator==(const NodeRecord&) const = default;

  bool InService() const { return !down && !drain; }
  bool IsRebooting() const { return reboot && reboot->issued_at != kNoTime; }
  // Whether the node should have an agent.
  bool ShouldRespond() const { return power == PowerState::kOn && !IsRebooting(); }
  // These two are what sinfo shows, where a drain comes before the base state.
  NodeState state() const;
  const std::optional<NodeCause>& cause() const { return drain ? drain : down; }
  bool IsSetToFail() const {
    return drain && drain->actor == NodeActor::kUser && !drain->fault.empty();
  }
  bool IsSetBy(NodeActor actor) const { return cause() && cause()->actor == actor; }
};

enum class NodeEvent : uint8_t {
  kDrain,
  kSetDown,
  kResume,    // Returns the node to service, whoever took it out.
  kWithdraw,  // Takes back only what this actor has set.
};

// The event that leads to the state.
NodeEvent EventFor(NodeState state);
// The record after the event. Users and the configuration always have their way. A check or a hook
// leaves alone a node that anyone else has taken out of service, so that the first cause is shown.
NodeRecord AfterEvent(NodeRecord record, NodeEvent event, NodeCause cause);

// Whether the node is to get its State= and Reason= from the configuration. `is_news` says that
// they differ from those in the last configuration. So a node that was resumed stays in service
// until its state in the file changes.
bool TakesConfiguredState(const NodeRecord& record, const Node& node, bool is_news);

NodeStatus StatusOf(const NodeRecord& record);
// For the records of formats 1 and 2, which stored the status.
NodeRecord RecordOf(const NodeStatus& status);

}  // namespace weft
