// `weft check --keys`
#pragma once

#include <string>

namespace weft {

// Every key of every file, and what Weft does with it, in Markdown.
std::string KeyManual();

}  // namespace weft
