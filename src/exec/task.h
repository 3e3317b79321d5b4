// The last steps between a shepherd's fork and a user's program.
#pragma once

#include <string>

#include "base/status.h"
#include "weft/v1/spool.pb.h"

namespace weft {

// For good, and checked. A process that is not root can only be the user that it is.
absl::Status BecomeUser(const v1::Identity& identity);

// Takes on the spec's limits, user, directory and files, in that order, so that every path is
// opened as the user; then executes the command. Returns only if that fails.
absl::Status ExecuteTask(const v1::ShepherdSpec& spec);

// Appends a line to the job's error file, from a child that has become the user.
void AppendToLog(const v1::ShepherdSpec& spec, Text line);

}  // namespace weft
