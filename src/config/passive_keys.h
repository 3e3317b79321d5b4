// The top-level keys of slurm.conf that Weft recognises and does not act on.
#pragma once

#include <span>

#include "config/key_table.h"

namespace weft {

std::span<const PassiveKeys> PassiveClusterKeys();

}  // namespace weft
