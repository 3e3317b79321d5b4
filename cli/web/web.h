// `weft web`
#pragma once

#include "cli/common/console.h"

namespace weft {

int Web(const Words& words);

}  // namespace weft
