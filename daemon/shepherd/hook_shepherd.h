// Runs a Prolog, an Epilog or a health check on one node.
#pragma once

#include "weft/agent/spool.pb.h"

namespace weft {

// Processes that the hook leaves running are not killed, since it may start services.
v1::RunResult RunHookStep(const spool::ShepherdSpec& spec);

}  // namespace weft
