// Lets a daemon end because `scontrol shutdown` has told it to.
#pragma once

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace weft {

// The systemd units restart a daemon after any exit status but this one.
inline constexpr int kShutDownStatus = 3;

inline std::atomic<bool>& WasToldToShutDown() {
  static std::atomic<bool> was_told = false;
  return was_told;
}

// Any thread may call this. The daemon then ends as it does on SIGTERM.
inline void ShutDownAsTold() {
  WasToldToShutDown() = true;
  kill(getpid(), SIGTERM);
}

}  // namespace weft
