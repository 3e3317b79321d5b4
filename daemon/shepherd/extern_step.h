// Holds a job's cgroups, scratch space and /dev/shm on this host, between its steps too.
#pragma once

#include "weft/agent/spool.pb.h"

namespace weft {

// Returns once it has been told to stop, the job's other shepherds are gone, and all is cleared up.
v1::RunResult Keep(const spool::ShepherdSpec& spec);

}  // namespace weft
