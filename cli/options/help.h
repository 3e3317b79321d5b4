// A command's table of options, written out for people and for shells.
#pragma once

#include <string>

#include "cli/options/options.h"

namespace weft {

std::string RenderHelp(const Options& options, const Usage& usage);
// Renders the options as man, bash, zsh or markdown. The build calls this through --x-describe.
absl::StatusOr<std::string> RenderManual(Text form, const Options& options, const Usage& usage);

// How users type this command: "sbatch" for Slurm's commands, and "weft why" for Weft's own.
std::string Invocation();

}  // namespace weft
