// Watches over a Prolog, an Epilog or a health check on one node.
#pragma once

#include "weft/agent/spool.pb.h"

namespace weft {

// What it leaves running is left alone, since such a program may start services.
v1::RunResult ShepherdHook(const spool::ShepherdSpec& spec);

}  // namespace weft
