// The statistics of calls to the controller, as sdiag and `sacctmgr show stats` print them.
#pragma once

#include <cstdint>
#include <string>

#include "weft/v1/diagnostics.pb.h"

namespace weft {

enum class CallOrder : uint8_t { kCount, kId, kTotalTime, kAverageTime };

void SortCallStatistics(CallOrder order, v1::Statistics& all);
// By method, and then by user.
void PrintCallStatistics(const v1::Statistics& all);

// As in "Fri Jan 01 06:36:04 2027 (1798785364)".
std::string DiagTime(int64_t seconds);

}  // namespace weft
