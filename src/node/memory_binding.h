// --mem-bind: which NUMA nodes a task's memory comes from.
#pragma once

#include <string>
#include <vector>

#include "node/cpu_binding.h"

namespace weft {

struct MemoryBinding {
  enum class Kind : uint8_t { kNone, kLocal, kRank, kListed };
  Kind kind = Kind::kNone;
  std::vector<IndexSet> listed;  // For a node's tasks in turn.
  bool prefer = false;           // Other nodes may be used when these are full.
  bool verbose = false;
  std::string type = "none";  // As it was given, such as "local" or "map_mem:".
  std::string list;           // What follows that colon.
};
absl::StatusOr<MemoryBinding> ParseMemoryBinding(Text text);

struct NumaNodes {
  std::vector<uint32_t> numbers;
  CpuGroups cpus;  // Near each.
};
// Empty if the kernel is to choose.
absl::StatusOr<IndexSet> NumaNodesOfTask(const MemoryBinding& binding, const NumaNodes& machine,
                                         uint32_t local_id, const Cpus& cpus);

}  // namespace weft
