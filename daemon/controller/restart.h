// How the controller starts again by itself.
#pragma once

#include "base/status.h"

namespace weft {

// Becomes a new weftctld with the same arguments and process id. From any thread: whatever is under
// way is cut off, as by a crash.
[[noreturn]] void Restart(Text why);

}  // namespace weft
