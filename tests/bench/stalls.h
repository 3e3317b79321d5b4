// How long the worst request of each kind keeps another user waiting.
#pragma once

#include <cstdint>

namespace weft {

// Needs root. The sizes are divided by `divisor`.
void Stalls(uint32_t divisor);

}  // namespace weft
