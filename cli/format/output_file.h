// Files that a command writes at a path that its user names.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// Writes as a shell's ">" does: a new file obeys the umask, and an existing one keeps its mode. It
// does not follow a link at `path`.
absl::Status WriteOutputFile(const std::string& path, Text bytes);

// Like WriteOutputFile, but first removes other users' access to a regular file.
absl::Status WritePrivateOutputFile(const std::string& path, Text bytes);

}  // namespace weft
