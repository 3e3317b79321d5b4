// Serves PMI on a loopback port, to the MPICH programs in a step of one task.
//
// Such a task is often a shell or a Python script that starts several programs. PMI_FD would not do
// for those: MPICH 4 shuts the socket down when its first program ends, and Python closes inherited
// descriptors. They cannot go without PMI either, because MPICH 5 refuses to run as a single
// process where it sees the variables of PMIx.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

// Starts a thread that treats each connection as a separate MPI program of one rank. Returns the
// NAME=VALUE words that lead a program to the port.
absl::StatusOr<std::vector<std::string>> ServePmiOnPort(const std::string& job_name);

}  // namespace weft
