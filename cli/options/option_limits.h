// Where the options that describe a job fall short of Slurm's, or contradict each other.
#pragma once

#include "cli/options/job_options.h"

namespace weft {

// Marks the job options in `options` that are only partly honoured, for the manual.
void MarkPartlyHonoured(Options& options);

// Adds a warning for each part that the job uses and that is neither honoured nor refused.
void WarnOfUnhonouredParts(JobOptions& job);

// Fails if two options cannot both be honoured. A variable gives way to a written option.
absl::Status SettleContradictions(JobOptions& job);

}  // namespace weft
