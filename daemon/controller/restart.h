// Lets the controller restart itself.
#pragma once

#include "base/status.h"

namespace weft {

// Replaces this process with a new weftctld that has the same arguments and process id. Any thread
// may call it. Work in progress is cut off, as by a crash.
[[noreturn]] void Restart(Text why);

}  // namespace weft
