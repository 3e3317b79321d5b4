// What the controller and its agents say to each other.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "model/cluster.h"
#include "model/job.h"
#include "model/policy.h"
#include "model/requests.h"
#include "model/step_id.h"

namespace weft {

// Rises with each release that changes what is said. Daemons work together if theirs differ by one.
inline constexpr uint32_t kProtocol = 1;

// An agent's first message on each connection.
struct Hello {
  std::string node;  // Empty if the agent stands in for every node.
  std::string boot_id;
  std::vector<StepId> steps;  // All that it has started and not been told to forget.
  bool awaits_setup = false;  // It takes no new job until it has answered that.
  uint32_t protocol = kProtocol;
};

// What the configuration says to one agent.
struct NodeSetup {
  NodeRules rules;
  std::optional<Node> node;               // Missing for one that stands in.
  std::vector<std::string> device_files;  // Of all the devices that are given to jobs there.
  std::shared_ptr<const ConfigText> config;
  Duration heartbeat{};
};

// Its answer.
struct Registration {
  std::vector<DetectedGpu> gpus;
  std::vector<std::string> faults;  // Where the machine falls short of the configuration.
  std::vector<std::string> unenforced;
  bool unasked = false;  // It answers no setup: the agent has looked again, and found a change.
};

enum class Idleness : uint8_t { kBusy, kIdle, kOverdue };

// Of a job's GPUs on one agent's nodes: sent when it changes, and after each hello.
struct IdleAlert {
  StepId step_id;
  Idleness idleness = Idleness::kBusy;
};

// What becomes of a job whose batch script could not be launched, although no node is at fault.
enum class Remedy : uint8_t { kNone, kRequeue, kRequeueAndHold };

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
  kForget,  // The run's end is on the controller's disk.
  kNote,    // Writes `cause` to the job's log.
  kSetUp,
  kEcho,  // Of a heartbeat.
};

// What the directory service says of a job's owner when a script or step is launched.
struct OwnerEntry {
  std::string name;
  std::string home;
  std::string shell;
  std::vector<Gid> groups;
  bool may_lack_groups = false;  // A source of groups could not be asked.
};

// What an agent needs to start a job, besides the script and environment.
struct Launch {
  Job job;
  std::string cluster;
  uint32_t node_cpus = 0;      // As configured, which shows whether a CPU is a core or a thread.
  bool append_output = false;  // Unless the job says otherwise.
  std::vector<std::string> propagated_limits;
  std::vector<std::string> withheld_limits;
  std::optional<Step> step;  // Missing for a batch script.
  uint32_t own_host = 0;
  Hook task_prolog;
  // For a keeper: its nodes' positions in the job, and the quota of scratch space on each.
  std::vector<uint32_t> positions;
  Mib scratch_size;
};

// A program of the site's, to be run as the agent's user with just these variables.
struct HookLaunch {
  Hook hook;
  std::string node;
  std::vector<std::string> variables;
};

struct Order {
  OrderKind kind = OrderKind::kLaunch;
  StepId step_id;
  uint64_t epoch = 0;  // Of the controller that gave it.
  int32_t signal = 0;
  SignalScope scope = SignalScope::kSteps;
  Duration kill_wait{};
  std::string cause;  // For the job's log, as in "DUE TO TIME LIMIT".
  std::shared_ptr<const Launch> launch;
  std::shared_ptr<const Payload>
      payload;  // Of a script's launch. The core leaves it for its caller to add.
  std::shared_ptr<const HookLaunch> hook;  // In place of `launch`.
  std::shared_ptr<const NodeSetup> setup;
  int64_t stamp = 0;
  // For the launch of a script or step. The core leaves it for its caller to add. If it is missing,
  // the agent looks the owner up.
  std::shared_ptr<const OwnerEntry> owner;
};

}  // namespace weft
