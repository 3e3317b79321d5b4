// What a job asks for, and what it is given.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "base/index_set.h"
#include "base/size.h"
#include "base/time.h"
#include "model/compatibility.h"

namespace weft {

inline constexpr Text kGpu = "gpu";
inline constexpr Text kShard = "shard";  // An equal part of one GPU.

enum class MemoryBasis : uint8_t { kUnset, kPerNode, kPerCpu, kPerGpu };

struct MemoryRequest {
  MemoryBasis basis = MemoryBasis::kUnset;
  Mib size;  // Zero means all of a node's memory.

  auto operator<=>(const MemoryRequest&) const = default;
};

// A count of a generic resource or licence. An empty type means any type.
struct ResourceCount {
  std::string name;
  std::string type;
  int64_t count = 0;

  bool operator==(const ResourceCount&) const = default;
};

// "gpu:a100:2,tmp:200g". A count defaults to 1, and "none" is the empty list.
absl::StatusOr<std::vector<ResourceCount>> ParseGres(Text text);
// "[TYPE:]COUNT,...", as --gpus and its relatives take. Those with a type come first.
absl::StatusOr<std::vector<ResourceCount>> ParseGpus(Text text);
// The sum of such a list. It has a type only if the list has a single item.
ResourceCount TotalGpus(const std::vector<ResourceCount>& gpus);
// For --gpus with several types: divides each count evenly among the nodes.
absl::StatusOr<std::vector<ResourceCount>> GpusOnEachNode(std::vector<ResourceCount> gpus,
                                                          uint32_t nodes);
// "matlab:2,ansys". Of a choice such as "matlab:2|ansys", it reads the first.
absl::StatusOr<std::vector<ResourceCount>> ParseLicenses(Text text);
std::string FormatLicenses(const std::vector<ResourceCount>& licenses);

// "gpu:a100", or "gpu" without a type.
std::string ResourceName(Text name, Text type);

// Whether a job's cores are on the sockets of its GPUs.
enum class GresBinding : uint8_t { kPrefer, kEnforce, kDisable };

// Everything that decides where and when a job fits, as the user gave it. Zero or empty means "not
// given". Jobs with equal requests are scheduled as one class.
struct ResourceRequest {
  std::vector<std::string> partitions;
  Duration time_limit{};
  bool time_limit_by_admin = false;  // Exempt from the partition's MaxTime.

  uint32_t min_nodes = 0;
  uint32_t max_nodes = 0;
  uint32_t tasks = 0;
  uint32_t tasks_per_node = 0;
  uint32_t tasks_per_socket = 0;
  uint32_t tasks_per_core = 0;
  uint32_t tasks_per_gpu = 0;
  uint32_t cpus_per_task = 0;
  uint32_t cpus_per_gpu = 0;
  uint32_t min_cpus_per_node = 0;
  uint32_t sockets_per_node = 0;
  uint32_t cores_per_socket = 0;
  uint32_t threads_per_core = 0;
  MemoryRequest memory;
  Mib tmp_disk;

  std::string gres;
  std::string gpus;
  std::string gpus_per_node;
  std::string gpus_per_socket;
  std::string gpus_per_task;
  std::string licenses;
  std::string constraint;
  std::string prefer;
  std::string required_nodes;
  std::string excluded_nodes;

  bool exclusive = false;
  bool overcommit = false;
  bool contiguous = false;
  bool spread = false;
  bool use_min_nodes = false;
  bool shares_cores = false;  // --oversubscribe
  std::string reservation;
  GresBinding gres_binding = GresBinding::kPrefer;
  // The job did not name `reservation`, but was started in it because it is MAGNETIC.
  bool reservation_is_magnetic = false;
  // --time-min: the job may start with a limit as short as this, if it would otherwise wait.
  Duration least_time{};
  // The only counts of nodes that the job takes, as in "1,2,4". Empty: any in its range.
  std::string node_counts;
  bool exclusive_user = false;  // It shares its nodes only with its owner's jobs.
  bool auto_resume = false;
  uint32_t segment = 0;  // In a block topology: so many nodes are always in one block.
  // --switches: the job waits for a while for nodes on at most so many leaf switches.
  uint32_t switches = 0;
  std::optional<Duration> switch_wait;
  bool switch_wait_is_over = false;
  // --signal=R: the job may be a guest of reservations, and makes way within this time. See
  // Reservation::max_start_delay.
  std::optional<Duration> vacate_time;
  // --exclusive=topo: no other job runs on the leaf switches or base blocks of its nodes.
  bool exclusive_leaves = false;
  // --tres-per-task, but for CPUs and GPUs, as in "gres/nic=1,license/solver=2".
  std::string tres_per_task;
  std::string batch_features;  // --batch: those of the node on which the script runs.

  auto operator<=>(const ResourceRequest&) const = default;
};

// A count may have a suffix, as in "2k".
absl::StatusOr<uint32_t> ParseNodeCount(Text text, uint32_t least);
// "2", "2-4", "1,2,4" or "2-8:2", as --nodes takes.
absl::Status SetNodeRange(Text text, ResourceRequest& request);
// "cpu=2,gres/gpu:a100=1" under 24.11, and "gres:gpu:a100:1" under 22.05.
std::string FormatTresPerTask(const ResourceRequest& request, const Interface& interface);
// Reads --tres-per-task into the request's CPUs, GPUs and other resources for each task.
absl::Status SetTresPerTask(Text text, ResourceRequest& request);

struct OtherTres {
  std::vector<ResourceCount> gres;
  std::vector<ResourceCount> licenses;
};

// Reads ResourceRequest::tres_per_task.
absl::StatusOr<OtherTres> ParseOtherTres(Text text);
// The totals of a request, with a partition's defaults filled in.
struct Footprint {
  uint32_t nodes = 0;
  uint32_t cpus = 0;
  uint32_t tasks = 0;
  MemoryRequest memory;
  Mib total_memory;
  std::vector<ResourceCount> gres;
  double billing = 0;
  // The fewest nodes that have as many CPUs as the job needs. Zero in records of earlier releases.
  uint32_t nodes_for_cpus = 0;

  bool operator==(const Footprint&) const = default;
};

// The physical device behind one number of a generic resource.
struct Device {
  std::string gres;
  uint32_t number = 0;
  std::vector<std::string> files;  // The MIG instances of one card have some files in common.
  std::string uuid;
  IndexSet cores;       // The cores near the device, numbered by socket. Empty if unknown.
  bool listed = false;  // gres.conf lists the device, so detection does not decide its type.
  // How many links, such as NVLinks, lead to each of the node's GPUs. The device's own entry is -1.
  std::vector<int32_t> links;

  bool operator==(const Device&) const = default;
  bool IsMigInstance() const { return uuid.starts_with("MIG-"); }
};
// Null if only the device's number is known.
const Device* FindDevice(const std::vector<Device>& devices, Text gres, uint32_t number);

// The environment variables that name a job's GPUs, as chosen by Flags in gres.conf. A set is the
// bitwise or of the constants below, and zero is the default: all the variables. The values are
// stored, so they must not change.
using GpuVariables = uint32_t;
inline constexpr GpuVariables kNvidiaVariable = 1;  // CUDA_VISIBLE_DEVICES
inline constexpr GpuVariables kAmdVariable = 2;     // ROCR_VISIBLE_DEVICES
inline constexpr GpuVariables kIntelVariable = 4;   // ZE_AFFINITY_MASK
inline constexpr GpuVariables kOpenClVariable = 8;  // GPU_DEVICE_ORDINAL
inline constexpr GpuVariables kNoGpuVariable = 16;

struct GresAllocation {
  std::string name;
  std::string type;
  int64_t count = 0;
  IndexSet devices;  // For shards, the GPU that they are part of.
  GpuVariables gpu_variables = 0;

  bool operator==(const GresAllocation&) const = default;
};

struct NodeAllocation {
  std::string node;
  uint32_t tasks = 0;
  uint32_t usable_cpus = 0;  // Fewer than `cpus` if the job leaves hyperthreads idle.
  IndexSet cpus;             // Numbered by socket, then core, then thread.
  Mib memory;                // Zero: no limit.
  std::vector<GresAllocation> gres;
  bool shared = false;          // Other jobs of its partition may have the same CPUs.
  std::vector<Device> devices;  // The job's devices as they were when it started.

  bool operator==(const NodeAllocation&) const = default;

  IndexSet Gpus() const;
};

// The batch script runs on the first node.
struct Allocation {
  std::string partition;
  std::vector<NodeAllocation> nodes;
  std::vector<ResourceCount> licenses;
  double billing = 0;

  bool operator==(const Allocation&) const = default;

  std::string HostList() const;
  uint32_t Cpus() const;
  Mib Memory() const;
  std::vector<ResourceCount> Gres() const;
};

// Adds `more` to the entry with the same name and type, or appends an entry.
void AddResource(std::vector<ResourceCount>& counts, const ResourceCount& more);

}  // namespace weft
