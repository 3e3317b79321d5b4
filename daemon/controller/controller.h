// The controller from start-up to shutdown: its state folder, standby, engine and listeners.
#pragma once

#include <csignal>
#include <functional>
#include <string>

#include "base/status.h"

namespace weft {

struct ControllerOptions {
  std::string config;  // The path of slurm.conf.
  std::string state;   // The folder for the database.
  std::string name;    // Which SlurmctldHost this is. If empty, the host's name decides.
  bool only_own_user = false;
  bool no_hooks = false;
};

// Serves until one of `stop_signals` arrives. The caller must have blocked them, and must not have
// started a thread. `on_listening` is called as soon as clients can connect.
absl::Status RunController(const ControllerOptions& options, const sigset_t& stop_signals,
                           const std::function<void()>& on_listening);

}  // namespace weft
