// Runs another program to its end.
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
  bool own_errors = false;  // Its errors go to this process's, rather than with its output.
};

// Appends the first megabyte of its output. DeadlineExceeded if it was killed because `overdue`,
// which is asked often, said so.
absl::Status RunProgram(const ProgramCall& call, absl::FunctionRef<bool()> overdue,
                        std::string& output);
// The same, with the last line of its output in the error.
absl::Status RunProgram(
    const ProgramCall& call, absl::FunctionRef<bool()> overdue = [] { return false; });

// Adds the last line of a program's output to a failure.
absl::Status WithLastLine(const absl::Status& status, Text output);

}  // namespace weft
