// `weft sim`
#pragma once

#include "cli/client/console.h"

namespace weft {

int Sim(const Words& words);

}  // namespace weft
