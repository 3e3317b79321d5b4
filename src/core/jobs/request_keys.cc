#include "core/jobs/request_keys.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "base/text.h"

namespace weft {
namespace {

using Request = ResourceRequest;

template <std::string Request::* kField>
absl::Status RequestText(Text value, Request& request) {
  request.*kField = std::string(value);
  return absl::OkStatus();
}

template <uint32_t Request::* kField>
absl::Status RequestCount(Text value, Request& request) {
  return Assign(ParseCount(value), request.*kField);
}

template <MemoryBasis kBasis>
absl::Status RequestMemory(Text value, Request& request) {
  request.memory.basis = kBasis;
  return Assign(ParseSize(value), request.memory.size);
}

// "MIN[-MAX]". A job with one task gets more CPUs for it, and any other job gets more tasks.
absl::Status SetCpus(Text value, Request& request) {
  WEFT_ASSIGN_OR_RETURN(const uint32_t cpus, ParseCount(value.substr(0, value.find('-')), 1));
  if (request.tasks == 1) {
    request.cpus_per_task = cpus;
  } else {
    request.tasks = static_cast<uint32_t>(DivideUp(cpus, std::max(request.cpus_per_task, 1U)));
  }
  return absl::OkStatus();
}

absl::Status SetTresPerNode(Text value, Request& request) {
  request.gres = std::string(value);
  request.gpus_per_node.clear();
  return absl::OkStatus();
}

absl::Status ReplaceTresPerTask(Text value, Request& request) {
  request.gpus_per_task.clear();
  return SetTresPerTask(value, request);
}

absl::Status SetCpusPerGpu(Text value, Request& request) {
  return RequestCount<&Request::cpus_per_gpu>(value.empty() ? "0" : value, request);
}

absl::Status SetMemoryPerGpu(Text value, Request& request) {
  if (!value.empty()) return RequestMemory<MemoryBasis::kPerGpu>(value, request);
  if (request.memory.basis == MemoryBasis::kPerGpu) request.memory = {};
  return absl::OkStatus();
}

// As with sbatch's options, a job cannot both take whole nodes and share cores. The later key wins.
template <bool Request::* kField, bool Request::* kOpposite>
absl::Status SetSharing(Text value, Request& request) {
  WEFT_ASSIGN_OR_RETURN(request.*kField, ParseYesNo(value));
  if (request.*kField) request.*kOpposite = false;
  return absl::OkStatus();
}

absl::Status SetSwitchWait(Text value, Request& request) {
  request.switch_wait_is_over = false;
  return Assign(ParseExactTime(value), request.switch_wait);
}

// "COUNT[@TIME]"
absl::Status SetSwitchCount(Text value, Request& request) {
  const size_t at = value.find('@');
  WEFT_ASSIGN_OR_RETURN(request.switches, ParseCount(value.substr(0, at)));
  return at == Text::npos ? absl::OkStatus() : SetSwitchWait(value.substr(at + 1), request);
}

absl::Status SetPartitions(Text value, Request& request) {
  request.partitions = SplitList(value);
  return absl::OkStatus();
}

constexpr auto kRequestKeys = std::to_array<RequestKey>({
    {"Contiguous", [](Text v, Request& r) { return Assign(ParseYesNo(v), r.contiguous); }},
    {"CoresPerSocket", RequestCount<&Request::cores_per_socket>},
    {"CPUsPerTask", RequestCount<&Request::cpus_per_task>},
    {"ExcNodeList", RequestText<&Request::excluded_nodes>},
    {"Features", RequestText<&Request::constraint>},
    {"Gres", RequestText<&Request::gres>},
    {"MinCPUsNode", RequestCount<&Request::min_cpus_per_node>},
    {"MinMemoryCPU", RequestMemory<MemoryBasis::kPerCpu>},
    {"MinMemoryNode", RequestMemory<MemoryBasis::kPerNode>},
    {"MinTmpDiskNode", [](Text v, Request& r) { return Assign(ParseSize(v), r.tmp_disk); }},
    {"NumCPUs", SetCpus},
    {"NumTasks", RequestCount<&Request::tasks>},
    {"OverSubscribe", SetSharing<&Request::shares_cores, &Request::exclusive>},
    {"Partition", SetPartitions},
    {"Prefer", RequestText<&Request::prefer>},
    {"ReqNodeList", RequestText<&Request::required_nodes>},
    {"Reservation", RequestText<&Request::reservation>},
    {"ReservationName", RequestText<&Request::reservation>},
    {"SocketsPerNode", RequestCount<&Request::sockets_per_node>},
    {"Switches", SetSwitchCount},
    {"TasksPerNode", RequestCount<&Request::tasks_per_node>},
    {"ThreadsPerCore", RequestCount<&Request::threads_per_core>},
    {"TimeMin", [](Text v, Request& r) { return Assign(ParseTimeLimit(v), r.least_time); }},
    {"TresPerNode", SetTresPerNode},
    {"TresPerTask", ReplaceTresPerTask},
    {"Wait-for-switch", [](Text v, Request& r) { return SetSwitchWait(absl::StrCat("0:", v), r); }},
    // These are Weft's own, and take the values of sbatch's options. `weft why` may advise them.
    {"CPUsPerGPU", SetCpusPerGpu},
    {"Exclusive", SetSharing<&Request::exclusive, &Request::shares_cores>},
    {"GPUs", RequestText<&Request::gpus>},
    {"GPUsPerNode", RequestText<&Request::gpus_per_node>},
    {"GPUsPerSocket", RequestText<&Request::gpus_per_socket>},
    {"GPUsPerTask", RequestText<&Request::gpus_per_task>},
    {"MinMemoryGPU", SetMemoryPerGpu},
    {"TasksPerSocket", RequestCount<&Request::tasks_per_socket>},
});

}  // namespace

std::span<const RequestKey> RequestKeys() { return kRequestKeys; }

const RequestKey* FindRequestKey(Text name) {
  const auto* key = std::ranges::find_if(kRequestKeys, [name](const RequestKey& each) {
    return absl::EqualsIgnoreCase(each.name, name);
  });
  return key == kRequestKeys.end() ? nullptr : key;
}

}  // namespace weft
