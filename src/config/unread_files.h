// The files that Slurm reads beside slurm.conf and Weft does not.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/diagnostics.h"
#include "config/reader.h"

namespace weft {

struct UnreadFiles {
  Text names;       // Blank-separated.
  Text difference;  // What happens in Weft instead.
};
std::span<const UnreadFiles> UnreadFileTable();

// Warns of each such file in `folder` that holds more than comments, unless it is among `included`.
// `folder` is empty or ends in a slash.
void WarnOfUnreadFiles(const std::string& folder, const FileReader& read,
                       const std::vector<SourceFile>& included, Diagnostics& diagnostics);

}  // namespace weft
