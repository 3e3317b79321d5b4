// `weft web`
#pragma once

#include "cli/client/console.h"

namespace weft {

int Web(const Words& words);

}  // namespace weft
