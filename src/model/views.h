// What the controller tells clients.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "model/cluster.h"
#include "model/job.h"
#include "model/requests.h"
#include "model/reservation.h"

namespace weft {

// Comes with every answer.
struct ClusterHeader {
  std::string name;
  Time now;
  std::vector<std::string> tracked_tres;
  bool requeue = true;  // For jobs that do not say.
  StepDefaults step_defaults;
  bool append_output = false;
  Compatibility compatibility = Compatibility::k2205;

  const Interface& interface() const { return InterfaceOf(compatibility); }
};

struct PriorityView {
  std::string partition;
  uint32_t priority = 0;
  PriorityParts factors;  // Not yet weighted.
};

// A job, with what is derived when it is asked for.
struct JobView {
  Job job;
  std::string reason;
  uint32_t priority = 0;
  Time expected_start;
  bool start_is_reserved = false;  // The start is planned, and not only forecast.
  bool start_is_rough = false;     // The job is too far back for an exact forecast.
  std::string expected_nodes;
  std::vector<Step> ended_steps;
  std::vector<PriorityView> priorities;
};

struct JobListing {
  ClusterHeader header;
  std::deque<JobView> jobs;  // A long listing is never moved as it grows.
  // Whether any job that the query named by id exists, matching or not.
  bool ids_known = false;
};

// A node's state as clients see it. StatusOf derives it from the node's record.
struct NodeStatus {
  std::string name;
  NodeState state = NodeState::kInService;
  std::string reason;
  std::string set_by;  // A user, or the name of the check or file that set the state.
  Uid set_by_uid;
  Time set_at;
  std::string boot_id;
  std::vector<DetectedGpu> gpus;  // As last detected.
  PowerState power = PowerState::kOn;
  bool power_down_requested = false;
  bool reboot_requested = false;
  bool reboot_issued = false;
  std::optional<NodeState> next_state;  // After the reboot.
  Time resume_at;
  std::string comment;
  std::string extra;
  std::string instance_id;
  std::string instance_type;

  bool operator==(const NodeStatus&) const = default;

  bool IsInstance() const { return !instance_id.empty() || !instance_type.empty(); }
};

// What a node's agent last said about its machine. It is neither stored nor known to the core.
struct NodeVitals {
  // These two are missing while the agent is not connected.
  std::optional<uint32_t> load;  // The load average of five minutes, in hundredths.
  std::optional<Mib> free_memory;
  std::string architecture;
  std::string operating_system;
  Time boot_time;
  Time agent_start_time;
  std::string agent_version;
  uint32_t agent_pid = 0;
  // What the agent has found. These are zero if it only stands in for its nodes.
  uint32_t sockets = 0;
  uint32_t cores = 0;
  uint32_t threads = 0;
  Mib memory;
};

struct NodeView {
  Node node;
  NodeStatus status;
  bool responding = false;
  bool completing = false;
  uint32_t used_cpus = 0;
  Mib used_memory;
  std::vector<GresAllocation> used_gres;  // One for each of node.gres.
  std::vector<std::string> unenforced;    // What its agent cannot do.
  bool reserved = false;
  bool in_maintenance = false;
  // The user to whom ExclusiveUser keeps the node. Empty if there is none, or the caller may not
  // know.
  std::string owner;
  Uid owner_uid;
  std::string address;  // Empty: its name.
  NodeVitals vitals;
  bool planned = false;     // A waiting job's planned start needs the node's idle CPUs.
  std::string reservation;  // The name of one that is active on the node.
  Time last_busy;           // When it last had a job, or else when the controller started.
  // These two are set only where the interface has these states.
  bool failing = false;  // Its drain was asked for with State=FAIL.
  bool has_suspended_jobs = false;
  bool is_future = false;  // It is down, and left out of listings unless they ask for it.
  uint32_t port = 0;       // Its agent's.
};

struct LicenseView {
  std::string name;
  int64_t total = 0;
  int64_t used = 0;
  int64_t reserved = 0;  // By the reservations that are active, whether or not their jobs use them.
};

struct PartitionView {
  Partition partition;  // Its nodes are positions in ClusterView::nodes.
  bool visible = true;  // Neither hidden nor closed to the caller.
};

// A key in ClusterView::config. It is present while the files have an error, and the controller
// therefore runs on an earlier configuration.
inline constexpr Text kConfigErrorKey = "ConfigError";

struct ClusterView {
  ClusterHeader header;
  std::string controller_host;
  std::vector<NodeView> nodes;
  std::vector<PartitionView> partitions;
  std::vector<LicenseView> licenses;
  std::vector<Setting> config;
  Reservations reservations;
  PrioritySettings priority;

  std::vector<Switch> switches;
};

}  // namespace weft
