// A cluster as its configuration describes it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/index_set.h"
#include "base/size.h"
#include "base/time.h"
#include "model/accounts.h"
#include "model/compatibility.h"
#include "model/hosts.h"
#include "model/node_rules.h"
#include "model/policy.h"
#include "model/power.h"
#include "model/recovery.h"
#include "model/resources.h"
#include "model/retention.h"

namespace weft {

// A position in Cluster::nodes. It changes with the configuration, so stored state uses names.
using NodeIndex = uint32_t;

// One kind of generic resource on one node.
struct Gres {
  std::string name;
  std::string type;
  int64_t count = 0;
  // The numbers of its devices, ascending. Empty if the resource is only counted.
  std::vector<uint32_t> devices;
  GpuVariables gpu_variables = 0;
};

// A card or a MIG instance, as its driver describes it.
struct DetectedGpu {
  std::string name;
  std::string uuid;
  std::vector<std::string> files;
  IndexSet cores;
  std::vector<int32_t> links;  // As in Device.
  bool operator==(const DetectedGpu&) const = default;
};

// A node's state as slurm.conf and scontrol set it, and as sinfo shows it.
enum class NodeState : uint8_t { kInService, kDrain, kDown };

struct NodeEdits;

struct Node {
  std::string name;
  uint32_t cpus = 1;
  uint32_t sockets = 1;
  uint32_t cores_per_socket = 1;
  uint32_t threads_per_core = 1;
  Mib memory{1};
  Mib reserved_memory;  // MemSpecLimit: kept from jobs.
  Mib tmp_disk;
  uint32_t weight = 1;
  std::vector<std::string> features;
  std::vector<Gres> gres;
  NodeState state = NodeState::kInService;
  std::string reason;
  std::vector<Device> devices;
  bool detects_gpus = false;  // Its agent describes the GPUs that gres.conf does not.
  std::string address;        // Empty: its name.
  uint32_t port = 0;          // Zero: SlurmdPort.
  bool is_cloud = false;      // State=CLOUD: the node is off until a job needs it.
  bool is_dynamic = false;    // It was made with `scontrol create`.

  IndexSet system_cpus;    // CoreSpecCount or CpuSpecList: whole cores that are kept from jobs.
  bool is_future = false;  // State=FUTURE, which is a kind of kDown.
  // Set only if scontrol has left just some of them active. Jobs go by `features`, the active ones.
  std::vector<std::string> available_features;
  std::string host_name;    // NodeHostname. Empty: its name.
  std::string cpu_binding;  // CpuBind, in the words of --cpu-bind. Empty: the partition's.

  const std::string& HostName() const { return host_name.empty() ? name : host_name; }
  const std::vector<std::string>& AvailableFeatures() const {
    return available_features.empty() ? features : available_features;
  }
  // The CPUs that jobs may have.
  uint32_t EffectiveCpus() const { return cpus - system_cpus.size(); }
  TresValues Capacity() const;
  // 1 where CPUs= counts cores rather than threads.
  uint32_t CpusPerCore() const { return cpus / (sockets * cores_per_socket); }
};

enum class PartitionState : uint8_t { kUp, kDown, kDrain, kInactive };
Text PartitionStateName(PartitionState state);

// Set for the cluster, and overridden by a partition.
struct JobDefaults {
  MemoryRequest memory;
  MemoryRequest max_memory;
  Mib memory_per_gpu;
  uint32_t cpus_per_gpu = 0;
};

// Limits of zero are not set.
struct Partition {
  std::string name;
  std::vector<NodeIndex> nodes;  // Ascending.
  PartitionState state = PartitionState::kUp;
  bool is_default = false;
  bool hidden = false;
  bool exclusive = false;
  bool root_only = false;
  bool no_root_jobs = false;
  Duration default_time{};
  Duration max_time = kUnlimited;
  uint32_t min_nodes = 0;
  uint32_t max_nodes = 0;
  uint32_t max_cpus_per_node = 0;
  uint32_t priority_tier = 1;
  JobDefaults defaults;
  std::vector<std::string> allow_groups;  // Empty: everyone.
  // Empty: any. An account includes those below it.
  std::vector<std::string> allow_accounts;
  std::vector<std::string> deny_accounts;
  std::vector<std::string> allow_qos;
  std::vector<std::string> deny_qos;
  std::string qos;
  bool requires_reservation = false;
  std::vector<std::string> required_gres;  // A job must ask for each.
  std::vector<std::string> denied_gres;
  std::vector<uint32_t> max_cpus_per_socket;  // The last holds for the remaining sockets.
  uint32_t jobs_per_core = 1;
  bool forces_sharing = false;  // Otherwise only jobs that ask for it share cores.
  uint32_t priority_factor = 1;
  std::string billing_text;
  TresValues billing_weights;
  std::optional<PreemptMode> preempt_mode;  // Otherwise the cluster's.
  Duration grace_time{};
  PowerTimes power;
  bool exclusive_user = false;            // Its jobs share a node only with jobs of the same user.
  bool least_loaded = false;              // LLN: its jobs get the nodes with the most idle CPUs.
  std::vector<std::string> submit_hosts;  // AllocNodes, in HostLess order. Empty: any host.
  std::string alternate;  // The partition that takes its new jobs while it is closed.
  std::map<std::string, std::string> shown;  // Each key that was given, except Nodes.
  std::string topology;                      // Empty: the cluster's default.
  std::optional<Duration> over_time_limit;   // Otherwise the cluster's.
  std::vector<std::string> node_sets;        // Those that its Nodes name.
  bool exclusive_leaves = false;  // ExclusiveTopo: all its jobs run as with --exclusive=topo.
  std::string cpu_binding;        // CpuBind, for jobs whose nodes do not all have the same.
};

// The smallest thing that a job is given.
enum class Granularity : uint8_t { kThread, kCore, kSocket, kNode };

enum class MemoryPolicy : uint8_t {
  kCountRequests,  // Memory is counted. A job that asks for none takes none.
  kCountAll,       // Memory is counted. A job that asks for none takes all of a node's.
  kLimitOnly,      // A request limits the job, but is not counted against the node.
};

// EnforcePartLimits: whether a job must fit the limits of none, any or all of its partitions to be
// accepted.
enum class Enforcement : uint8_t { kNo, kAny, kAll };

// What srun and salloc do unless they are told otherwise.
struct StepDefaults {
  std::string mpi;
  bool kill_on_bad_exit = false;
  Duration wait{};
  bool interactive_step = false;
  std::string interactive_options = "--interactive --preserve-env --pty $SHELL";
  std::string prolog;  // SrunProlog
  std::string epilog;
  uint32_t tree_width = 0;  // Zero: srun's own default.
};

// The site's Lua scripts. The limits hold for each call of a script.
struct LuaSettings {
  bool job_submit = false;  // JobSubmitPlugins=lua
  bool cli_filter = false;  // CliFilterPlugins=lua
  Duration time_limit{10};
  Mib memory_limit{256};
};

// ScronParameters
struct CronSettings {
  bool enabled = false;
  bool needs_explicit_cancel = false;  // Only `scancel --cron` cancels such a job.
};

// AuthAltTypes and AuthAltParameters.
struct TokenSettings {
  bool enabled = false;
  bool users_may_ask = true;  // Otherwise only root and the controller's own user make tokens.
  Duration longest_for_users = kUnlimited;
};

enum class TopologyKind : uint8_t { kFlat, kTree, kBlock };

// Which jobs are placed by when their nodes were last repaired.
enum class FaultHistory : uint8_t { kNoJobs, kAutoResumeJobs, kAllJobs };

struct Settings {
  std::string cluster_name = "weft";
  Compatibility compatibility = Compatibility::k2205;
  LuaSettings lua;

  uint32_t first_job_id = 1;
  uint32_t max_array_size = 1001;
  uint32_t max_job_count = 5'000'000;
  Duration kill_wait{30};
  Duration min_job_age{300};
  Duration over_time_limit{};
  Granularity granularity = Granularity::kCore;
  MemoryPolicy memory_policy = MemoryPolicy::kCountRequests;
  bool one_task_per_core = false;
  bool least_loaded = false;  // CR_LLN: as LLN in every partition.
  Enforcement enforce_limits = Enforcement::kNo;
  bool backfill = true;
  uint32_t reservation_depth = 16;
  bool reserves_whole_nodes = false;
  bool kill_invalid_dependents = false;
  bool requeue = true;
  Duration inactive_limit{};
  uint32_t max_step_count = 40'000;
  std::string mail_program = "/bin/mail";
  std::string mail_domain;
  StepDefaults step_defaults;
  bool append_output = false;
  bool no_root_jobs = false;
  JobDefaults defaults;
  std::vector<std::string> gres_types;
  std::vector<std::string> tracked_tres;  // Beyond CPUs, memory and nodes, such as "gres/gpu".
  std::vector<ResourceCount> licenses;
  // PropagateResourceLimits: the names of the ulimits that follow a job, or "ALL".
  std::vector<std::string> propagated_limits = {"ALL"};
  std::vector<std::string> withheld_limits;
  AccountRules enforce;
  Privacy privacy;
  PrioritySettings priority;
  PreemptSettings preemption;
  HookSettings hooks;
  NodeRules node_rules;
  HostSettings hosts;
  PowerSettings power;
  RetentionSettings retention;
  uint32_t max_node_count = 0;  // The limit for `scontrol create`. Zero: none.
  // The exit codes after which a batch job is requeued, or requeued and held.
  IndexSet requeue_exit;
  IndexSet requeue_exit_hold;
  TopologyKind topology = TopologyKind::kFlat;  // Of topology.conf.
  Duration reservation_overrun{};
  // Once a job has waited this long for room under a limit, later jobs may not take that room.
  Duration limit_patience = std::chrono::days(1);
  absl::TimeZone zone;  // For recurring reservations and jobs, and resets of usage.
  CronSettings cron;
  TokenSettings tokens;
  ResumeSettings resume;
  FaultHistory fault_history = FaultHistory::kAutoResumeJobs;
  bool packs_gpus = false;
  Duration max_switch_wait{300};
  IndexSet step_ports;  // MpiParams=ports=

  const Interface& interface() const { return InterfaceOf(compatibility); }
};

// A switch of a tree, or a block of nodes.
struct Switch {
  std::string name;
  uint32_t level = 0;            // Zero for a switch that nodes are plugged into.
  std::vector<NodeIndex> nodes;  // All that lie below it, ascending.
  std::string topology;
  // Zero in a tree. A block holds, without splitting them, the jobs of up to so many nodes.
  uint32_t block_size = 0;
};

struct SourceFile {
  std::string path;
  std::string text;
  bool operator==(const SourceFile&) const = default;
};

struct SourceRead {
  std::string pattern;
  std::vector<SourceFile> files;
  bool operator==(const SourceRead&) const = default;
};

// The text of every file of a configuration, so that it can be loaded again without the files.
struct ConfigText {
  std::vector<SourceRead> reads;  // slurm.conf is first.
  bool operator==(const ConfigText&) const = default;
};

struct Cluster {
  Settings settings;
  std::vector<Node> nodes;  // In HostLess order.
  std::vector<Partition> partitions;
  std::map<std::string, std::vector<NodeIndex>, std::less<>> node_sets;
  // Every top-level key with its value, for `scontrol show config`.
  std::map<std::string, std::string> shown;
  std::vector<std::string> topologies;  // Their names.
  std::string default_topology;
  std::vector<Switch> switches;  // Those of one topology are together, and in order of level.
  Accounts accounts;             // Those of accounts.conf.
  std::shared_ptr<const ConfigText> text;
  // What hosts are sent: `text` without job_submit.lua, which may hold a site's secrets.
  std::shared_ptr<const ConfigText> host_text;
  // Each is set only if slurm.conf turns the script on and the file exists.
  std::optional<SourceFile> job_submit_script;
  std::optional<SourceFile> cli_filter_script;
  std::shared_ptr<const NodeEdits> node_edits;  // Those that were applied to `text`. May be null.

  std::optional<NodeIndex> FindNode(Text name) const;
  const Partition* FindPartition(Text name) const;
  const Partition* DefaultPartition() const;

  // The nodes of a host list, ascending and without repeats. Fails on a name that is no node's.
  absl::StatusOr<std::vector<NodeIndex>> ResolveNodes(Text host_list) const;
  std::string HostList(const std::vector<NodeIndex>& indexes) const;

  // "; did you mean X?", or "".
  std::string SuggestPartition(Text name) const;
};

}  // namespace weft
