// `squeue --steps`
#pragma once

#include <vector>

#include "cli/slurm/sacct/fields.h"

namespace weft {

inline constexpr Text kStepFormat = "%.15i %.8j %.9P %.8u %.9M %N";

std::span<const Field<UsageRow>> StepFields();

// The running steps of the listing's jobs: all, or those that `wanted` names as JOB or JOB.STEP.
std::vector<UsageRow> RunningSteps(const JobListing& listing,
                                   const std::vector<std::string>& wanted);

}  // namespace weft
