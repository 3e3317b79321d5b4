// Where the options that describe a job fall short of Slurm's, or contradict each other.
#pragma once

#include "cli/options/job_options.h"

namespace weft {

// Marks the job options in `options` that are only partly honoured, for the manual.
void MarkPartlyHonoured(Options& options);

// Adds a warning for each part of an option that the job uses, and that Weft neither honours nor
// refuses.
void WarnOfUnhonouredParts(JobOptions& job);

// Fails if two options cannot both be honoured. An explicit option overrides a variable.
absl::Status SettleContradictions(JobOptions& job);

}  // namespace weft
