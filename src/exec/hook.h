// Runs a site's own programs, with a time-out.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "weft/agent/spool.pb.h"

namespace weft {

struct HookOutcome {
  absl::Status status;  // Names the program, and says how it ended.
  std::string output;   // The first megabyte.
};

// Runs the programs one after another until one fails. Those that a pattern matches run in reverse
// order of name, as in Slurm. `interrupted` is polled, and ends them as the time-out does. Their
// errors go to this process's if `own_errors`, and otherwise with their output.
HookOutcome RunHook(const spool::HookSpec& hook, const std::vector<std::string>& environment,
                    bool own_errors, absl::FunctionRef<bool()> interrupted);

// Acts on the lines "export NAME=VALUE", "unset NAME" and "print TEXT" of a TaskProlog's output.
// Returns what is to be printed.
std::string ApplyTaskPrologOutput(Text output, std::vector<std::string>& environment);

}  // namespace weft
