// The loopback ports on which the task of a one-task step reaches PMI and PMIx.
//
// Few such tasks use MPI, and starting weft-pmix takes half as long as all the rest of a short
// step. So the shepherd opens the ports, and starts the server only once a program connects to one.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "os/file.h"
#include "weft/agent/spool.pb.h"

namespace weft {

struct LoneTaskPorts {
  Fd pmi;
  Fd pmix;
  uint32_t pmi_id = 0;                 // A secret, which a program must send first on the PMI port.
  std::vector<std::string> variables;  // The NAME=VALUE words that lead a program to the ports.
};

absl::StatusOr<LoneTaskPorts> OpenLoneTaskPorts(const spool::PmixJob& job);

}  // namespace weft
