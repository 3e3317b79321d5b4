// A whole cluster on this machine, in one directory.
//
//   env     Source it to use the cluster.        etc/    The configuration, and the socket.
//   bin/    The commands.                        state/  The controller's database.
//   pids/   One file for each daemon.            spool/  The agent's running jobs.
//   log/    What the daemons write.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// Starts whichever daemon is not running, and returns once the nodes take jobs. An empty `config`
// means this machine, as detected.
absl::Status BringUp(const std::string& directory, const std::string& config, bool hooks);
absl::Status TakeDown(const std::string& directory);

}  // namespace weft
