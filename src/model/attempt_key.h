// One number for a job and its attempt. It is the key of the table `runs`, and sacct's DBIndex.
#pragma once

#include <cstdint>

#include "base/strong.h"

namespace weft {

// A job's attempts are neighbours.
constexpr int64_t AttemptKey(JobId id, uint32_t attempt) {
  return static_cast<int64_t>(uint64_t{id.value()} << 31U) + attempt;
}
constexpr JobId JobOfKey(int64_t key) {
  return JobId(static_cast<uint32_t>(static_cast<uint64_t>(key) >> 31U));
}
constexpr int64_t LastAttemptKey(JobId id) { return AttemptKey(id, INT32_MAX); }

}  // namespace weft
