// The lines of `scontrol show config`.
#pragma once

#include <vector>

#include "model/requests.h"

namespace weft {

// Every key that Weft honours, with the value in force, and those of Slurm's other keys that can
// describe what Weft does. `facts` are further lines. Under 22.05 a key of slurm.conf is shown as
// it was typed, and under 24.11 in Slurm's form.
std::vector<Setting> EffectiveConfig(const Cluster& cluster, const std::vector<Setting>& facts);

}  // namespace weft
