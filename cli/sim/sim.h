// `weft sim`
#pragma once

#include "cli/common/console.h"

namespace weft {

int Sim(const Words& words);

}  // namespace weft
