// Runs another program and waits for it to end.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"

namespace weft {

struct ProgramCall {
  std::vector<std::string> command;
  std::vector<std::string> environment = {
      "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"};
  bool own_errors = false;  // Send the program's stderr to this process's, not to the output.
};

// Runs the program and appends the first megabyte of its output to `output`. Polls `overdue`
// meanwhile; if that returns true, kills the program and fails with DeadlineExceeded.
absl::Status RunProgram(const ProgramCall& call, absl::FunctionRef<bool()> overdue,
                        std::string& output);
// Like the above, but puts the last line of the output in the error.
absl::Status RunProgram(
    const ProgramCall& call, absl::FunctionRef<bool()> overdue = [] { return false; });

// Adds the last line of a program's output to a failure.
absl::Status WithLastLine(const absl::Status& status, Text output);

}  // namespace weft
