// `weft import`
#pragma once

#include "cli/client/console.h"

namespace weft {

int Import(const Words& words);

}  // namespace weft
