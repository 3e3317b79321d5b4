// Starts weft-pmix for a step.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "link/frames.h"
#include "weft/v1/spool.pb.h"

namespace weft {

struct PmixServer {
  pid_t pid = 0;
  FrameSocket socket;  // It carries fences and aborts. The server ends when it is closed.
  std::map<uint32_t, std::vector<std::string>> variables;  // For each of this host's ranks.
};

// It runs as the job's user. Returns once it is ready; `server.pid` is set even on failure.
absl::Status StartPmixServer(const v1::ShepherdSpec& spec, PmixServer& server);

}  // namespace weft
