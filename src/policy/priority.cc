#include "policy/priority.h"

#include <algorithm>

namespace weft {

uint32_t Priority(const Job& job) {
  // Leaves room above for negative nice values.
  constexpr int64_t kFirst = 0xFFFF0000;
  if (job.hold != Hold::kNone) return 0;
  if (job.fixed_priority > 0) return job.fixed_priority;
  return static_cast<uint32_t>(
      std::clamp<int64_t>(kFirst - job.SubmissionId().value() - job.nice, 1, UINT32_MAX));
}

}  // namespace weft
