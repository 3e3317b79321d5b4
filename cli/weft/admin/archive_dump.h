// `weft archive`: prints the records of an archive file.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// Prints one JSON object a line, whose only key says what kind of record it holds.
absl::Status DumpArchive(const std::string& path);

}  // namespace weft
