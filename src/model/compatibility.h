// SlurmCompatibility: the release of Slurm whose forms Weft uses where releases differ.
#pragma once

#include <cstdint>

#include "base/status.h"

namespace weft {

enum class Compatibility : uint8_t { k2205, k2411 };

// As slurm.conf spells it.
inline Text CompatibilityName(Compatibility release) {
  return release == Compatibility::k2411 ? "24.11" : "22.05";
}

// The version that tools are told.
inline Text SlurmVersion(Compatibility release) {
  return release == Compatibility::k2411 ? "24.11.5" : "22.05.8";
}

}  // namespace weft
