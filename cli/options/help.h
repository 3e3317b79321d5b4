// A command's table of options, written out for people and for shells.
#pragma once

#include <string>

#include "cli/options/options.h"

namespace weft {

std::string RenderHelp(const Options& options, const Usage& usage);
// For the build, which asks with --x-describe. The forms are man, bash, zsh and markdown.
absl::StatusOr<std::string> RenderManual(Text form, const Options& options, const Usage& usage);

// "sbatch", or "weft why": Slurm's commands have links of their own.
std::string Invocation();

}  // namespace weft
