// Reads what users write in Slurm's TRES notation, such as "gres/gpu:a100:2".
#pragma once

#include <string>
#include <vector>

#include "model/requests.h"

namespace weft {

// Takes "gres/NAME:TYPE+...", as --tres-bind does.
absl::Status SetTresBinding(Text value, JobSpec& spec);

// Turns "gres/gpu:a100:2" into "a100:2", as --gpus and its like take it.
absl::StatusOr<std::string> GpusOfTres(Text value);

// Replaces TresPerJob, TresBind and their like in a job's update with the controller's keys for
// GPUs. Returns warnings.
absl::StatusOr<std::vector<std::string>> TranslateTresKeys(std::vector<Setting>& settings);

}  // namespace weft
