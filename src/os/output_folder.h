// Makes the folders that a job's output files need.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// Makes the missing folders on the way to `path`. Fails if the job's working directory is one of
// them, because the job would then run in an empty folder, without its input files.
absl::Status MakeOutputFolder(const std::string& path, const std::string& work_dir);

}  // namespace weft
