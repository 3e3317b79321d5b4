// The shepherd of an extern step. It holds a job's cgroups, scratch space and private /dev/shm on
// this host for the whole attempt.
#pragma once

#include "weft/agent/spool.pb.h"

namespace weft {

// Returns once it has been told to stop, the job's other shepherds are gone, and it has cleaned up.
v1::RunResult RunExternStep(const spool::ShepherdSpec& spec);

}  // namespace weft
