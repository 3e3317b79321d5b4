// Watches over a Prolog, an Epilog or a health check on one node.
#pragma once

#include "weft/v1/spool.pb.h"

namespace weft {

// What it leaves running is left alone, since such a program may start services.
v1::RunResult ShepherdHook(const v1::ShepherdSpec& spec);

}  // namespace weft
