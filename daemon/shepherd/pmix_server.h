// Starts weft-pmix for a step.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "daemon/shepherd/lone_task_ports.h"
#include "link/frames.h"
#include "weft/agent/spool.pb.h"

namespace weft {

struct PmixServer {
  pid_t pid = 0;
  // It carries fences, aborts, the ranks' messages and the news that a rank has called MPI_Init or
  // MPI_Finalize. The server ends when there is nothing more to read from it.
  FrameSocket socket;
  std::map<uint32_t, std::vector<std::string>> variables;  // For each of this host's ranks.
};

// The server runs as the job's user. Returns once it is ready; `server.pid` is set even on failure.
absl::Status StartPmixServer(const spool::ShepherdSpec& spec, PmixServer& server);

// The same for a task that is running already, so it does not wait. The server takes the ports over
// and serves PMI too. An abort then ends only the program that asks for it.
absl::Status StartPmixServerOnPorts(const spool::ShepherdSpec& spec, const LoneTaskPorts& ports,
                                    PmixServer& server);

}  // namespace weft
