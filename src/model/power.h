// Power saving: the site's settings, and where a node stands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace weft {

// A node goes round these in order. The values are stored, and are those of weft.v1.PowerState.
enum class PowerState : uint8_t { kOn, kPoweringDown, kOff, kPoweringUp };

// What an administrator or a job has asked for, and has not yet been begun.
enum class PowerRequest : uint8_t { kNone, kDown, kUp };

// An item of SuspendExcNodes.
struct KeptNodes {
  std::string nodes;
  uint32_t count = 0;  // How many idle nodes among them stay on. Zero: all of them.
};

// The times that a partition may set for its nodes, in place of the cluster's.
struct PowerTimes {
  std::optional<Duration> suspend_time;
  std::optional<Duration> suspend_timeout;
  std::optional<Duration> resume_timeout;
};

struct PowerSettings {
  std::string suspend_program;
  std::string resume_program;
  std::string resume_fail_program;
  Duration suspend_time = kUnlimited;
  Duration suspend_timeout{30};
  Duration resume_timeout{60};  // Also for a reboot.
  // In nodes a minute. Zero: no limit.
  uint32_t suspend_rate = 60;
  uint32_t resume_rate = 300;
  std::vector<KeptNodes> kept_nodes;
  std::vector<std::string> kept_partitions;
  std::vector<std::string> kept_states;  // SuspendExcStates, in upper case.

  bool IsOn() const { return !suspend_program.empty() && !resume_program.empty(); }
};

}  // namespace weft
