// What every fuzz target has in common.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "base/status.h"

namespace weft {

// Each target defines this.
void Fuzz(Text input);

// For what must hold of any input.
inline void Require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace weft
