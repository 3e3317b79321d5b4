// Copies a file to the nodes of a job, for sbcast and `srun --bcast`.
#pragma once

#include "cli/options/options.h"

namespace weft {

struct Broadcast {
  std::string job;    // Empty: none, as with srun --no-allocate.
  std::string nodes;  // Empty: all of the job's.
  std::string source;
  std::string target;  // An absolute path.
  bool force = false;
  bool preserve_times = false;
  bool send_libraries = false;
  Words excluded_folders = {"/lib", "/usr/lib", "/lib64", "/usr/lib64"};

  // Where the libraries go.
  std::string LibraryFolder() const { return target + "_libs"; }
};

// --send-libs, the option `exclude_name` for folders of libraries to leave out, and --compress.
Options LibraryOptions(Broadcast& broadcast, Text exclude_name, Words& warnings);

// The file is written by a step of the job, so it lands where the job's tasks see it, as their
// user. It appears whole or not at all.
absl::Status Send(const Broadcast& broadcast);

}  // namespace weft
