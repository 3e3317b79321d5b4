// The messages between the controller and its agents.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "model/cluster.h"
#include "model/job.h"
#include "model/launch.h"
#include "model/policy.h"
#include "model/requests.h"
#include "model/step_id.h"

namespace weft {

// The version of these messages. Two daemons work together if their versions differ by at most one.
// In protocol 1 every launch carried the whole job, and there were no bare extern steps.
inline constexpr uint32_t kProtocol = 2;

// An agent's first message on each connection.
struct Hello {
  std::string node;  // Empty if the agent stands in for every node.
  std::string boot_id;
  std::vector<StepId> steps;  // Every step that the agent has started and not been told to forget.
  bool awaits_setup = false;  // The agent takes no new job until it has answered a NodeSetup.
  uint32_t protocol = kProtocol;
  // The agent can ask other hosts, and answer them. See model/witnesses.h.
  bool can_witness = false;
};

// The part of the configuration that one agent needs.
struct NodeSetup {
  NodeRules rules;
  std::optional<Node> node;               // Missing for an agent that stands in for every node.
  std::vector<std::string> device_files;  // The files of all devices that jobs can be given there.
  std::shared_ptr<const ConfigText> config;
  Duration heartbeat{};  // How often the agent is to send one.
  uint32_t port = 0;  // The node's own Port=. The text lacks it if scontrol has created the node.
};

// An agent's answer to a NodeSetup: the result of its hardware check.
struct Registration {
  std::vector<DetectedGpu> gpus;
  std::vector<std::string> faults;      // Where the machine falls short of the configuration.
  std::vector<std::string> unenforced;  // The limits that the machine cannot enforce.
  bool unasked = false;  // The agent repeated the check by itself, and the result has changed.
};

enum class Idleness : uint8_t {
  kBusy,
  kIdle,     // For long enough to warn the job.
  kOverdue,  // For long enough to cancel it.
};

// Says how idle a job's GPUs are on one agent's nodes. The agent sends it when that changes, and
// again after each hello.
struct IdleAlert {
  StepId step_id;
  Idleness idleness = Idleness::kBusy;
};

// What an agent has seen fail on its node. It repeats this after each hello, until it is stored.
struct HardwareFault {
  int64_t id = 0;
  std::string kind;  // As in "Xid 79". Empty if a program has caused it, and no node is at fault.
  std::string evidence;  // In a few words, with the device's name.
  // The UUIDs and device files that are affected. Empty: the whole node.
  std::vector<std::string> gpus;
  bool stops_work = true;  // Otherwise the jobs that are running can finish.
};

// What to do with a job whose batch script could not be launched, although no node is at fault.
enum class Remedy : uint8_t { kNone, kRequeue, kRequeueAndHold };

// Says that a step has ended on one agent's nodes.
struct Report {
  StepId step_id;
  StepResult result;
  Remedy remedy = Remedy::kNone;
};

enum class OrderKind : uint8_t {
  kLaunch,
  kSignal,
  kStop,
  kSuspend,
  kResume,
  kForget,  // The controller has stored the step's end, so the agent may drop its record.
  kNote,    // Writes `cause` to the job's log.
  kSetUp,
  kEcho,         // Answers a heartbeat.
  kLimitTime,    // Gives a running step `time_limit`.
  kRollCall,     // The agent returns `stamp`, which shows that it has kept its connection.
  kForgetFault,  // The controller has dealt with the HardwareFault whose id is `stamp`.
  kShutDown,     // The agent exits, and leaves its jobs running.
};

// What the directory service says about a job's owner when a script or step is launched.
struct OwnerEntry {
  std::string name;
  std::string home;
  std::string shell;
  std::vector<Gid> groups;
  bool may_lack_groups = false;  // One of the sources of groups did not answer.
};

// A Prolog, Epilog or health check. It runs as the agent's user, with only these variables.
struct HookLaunch {
  Hook hook;
  std::string node;
  std::vector<std::string> variables;
  // Those that are the same on all of a job's nodes. The agent finds them among `variables`.
  std::shared_ptr<const std::vector<std::string>> job_variables;
};

inline constexpr size_t kLongestNote = 200;  // A shepherd's commands have at most 255 bytes.

// A message from the controller to an agent.
struct Order {
  OrderKind kind = OrderKind::kLaunch;
  StepId step_id;
  uint64_t epoch = 0;  // The epoch of the controller that gave the order.
  int32_t signal = 0;
  SignalScope scope = SignalScope::kSteps;
  Duration kill_wait{};
  std::string cause;  // For the job's log, as in "DUE TO TIME LIMIT".
  std::shared_ptr<const Launch> launch;
  // A batch job's script and environment. The core leaves it null, and the sender adds it.
  std::shared_ptr<const Payload> payload;
  std::shared_ptr<const HookLaunch> hook;  // A hook's launch has this instead of `launch`.
  std::shared_ptr<const NodeSetup> setup;
  int64_t stamp = 0;  // In an echo: the time that the heartbeat carried.
  // For the launch of a script or an srun step. The core leaves it null, and the sender adds it. If
  // it is still missing, the agent looks the owner up.
  std::shared_ptr<const OwnerEntry> owner;
  Duration time_limit{};

  bool IsForStep() const {
    return kind != OrderKind::kSetUp && kind != OrderKind::kEcho && kind != OrderKind::kRollCall &&
           kind != OrderKind::kForgetFault && kind != OrderKind::kShutDown;
  }
};

}  // namespace weft
