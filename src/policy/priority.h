// First come, first served, adjusted by nice values.
#pragma once

#include <cstdint>

#include "model/job.h"

namespace weft {

// Zero for a held job, and at least one for any other.
uint32_t Priority(const Job& job);

}  // namespace weft
