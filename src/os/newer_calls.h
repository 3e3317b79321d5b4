// System calls that Linux 4.18 lacks, and that the headers of its time therefore do not declare.
// Each caller has a fallback. The numbers are the same on x86-64, Arm, POWER and RISC-V.
#pragma once

#include <cstdint>

namespace weft {

inline constexpr int kPidfdOpenCall = 434;   // Linux 5.3
inline constexpr int kClone3Call = 435;      // Linux 5.3
inline constexpr int kCloseRangeCall = 436;  // Linux 5.9
inline constexpr int kQuotactlFdCall = 443;  // Linux 5.14

inline constexpr uint64_t kCloneIntoCgroup = uint64_t{1} << 33U;  // Linux 5.7
inline constexpr uint32_t kCloseRangeOnExec = 1U << 2U;           // Linux 5.11
inline constexpr uint32_t kLoopConfigure = 0x4C0A;                // An ioctl of Linux 5.8

// The kernel's struct clone_args.
struct CloneArguments {
  uint64_t flags = 0;
  uint64_t pidfd = 0;
  uint64_t child_tid = 0;
  uint64_t parent_tid = 0;
  uint64_t exit_signal = 0;
  uint64_t stack = 0;
  uint64_t stack_size = 0;
  uint64_t tls = 0;
  uint64_t set_tid = 0;
  uint64_t set_tid_size = 0;
  uint64_t cgroup = 0;
};

}  // namespace weft
