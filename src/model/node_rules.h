// What a site asks of every node.
#pragma once

#include <string>
#include <vector>

#include "base/size.h"
#include "base/time.h"

namespace weft {

// Space of a job's own on each of its nodes.
struct ScratchRules {
  std::string directory;  // In which it is made. Empty: jobs get none.
  std::string mount;      // Where the job sees it. Empty: where it lies.
  std::string gres;       // The resource that counts its bytes. Empty: it has no quota.
  Mib default_size;
};

struct NiceRule {
  Duration time_limit{};  // For jobs with at least this time limit.
  int32_t nice = 0;
};

// A time of zero is never.
struct IdleGpuRule {
  uint32_t percent = 10;
  Duration warn_after{};
  Duration cancel_after{};

  bool IsOn() const { return warn_after > Duration() || cancel_after > Duration(); }
};

inline constexpr uint32_t kAnyNumberOfProcesses = UINT32_MAX;

struct NodeRules {
  ScratchRules scratch;
  bool private_shm = false;
  uint32_t max_processes = 0;  // Zero: the job's share of what the kernel allows.
  uint32_t swap_percent = 0;   // Of the job's memory.
  std::vector<NiceRule> nice;  // Ascending.
  Duration unkillable_timeout{60};
  Duration gpu_sample_interval{30};
  IdleGpuRule idle_gpu;
};

}  // namespace weft
