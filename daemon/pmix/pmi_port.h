// Serves PMI on a loopback port, to the MPICH programs in a step of one task.
//
// Such a task is often a shell or a Python script that starts several programs. PMI_FD would not do
// for those: MPICH 4 shuts the socket down when its first program ends, and Python closes inherited
// descriptors. They cannot go without PMI either, because MPICH 5 refuses to run as a single
// process where it sees the variables of PMIx.
#pragma once

#include <cstdint>
#include <string>

#include "os/file.h"

namespace weft {

// Starts a thread that treats each connection as a separate MPI program of one rank. A program must
// begin by sending `id`, which it has in PMI_ID.
void ServePmiOnPort(Fd listener, uint32_t id, const std::string& job_name);

}  // namespace weft
