// The #PBS and #BSUB lines of a script, as the options of sbatch that Slurm takes them for.
#pragma once

#include <string>
#include <vector>

#include "cli/options/batch_script.h"

namespace weft {

struct ForeignOptions {
  std::vector<Directive> directives;
  Words warnings;     // One for each part of a line that has no effect.
  std::string umask;  // From `#PBS -W umask=`, for which sbatch has no option.
};

absl::StatusOr<ForeignOptions> TranslateDirectives(const std::vector<ForeignDirective>& lines);

}  // namespace weft
