// Tells a job that is too large for the spool from a node whose spool is full.
#pragma once

#include <cstdint>
#include <string>

#include "exec/step_folder.h"

namespace weft {

enum class Shortage : uint8_t {
  kNone,
  kOtherJobs,  // The job would fit if other jobs' files were gone.
  kJob,        // The job is too large, and ordinary ones fit.
  kNode,       // Ordinary jobs do not fit either.
};

// The file system that holds a spool, in bytes.
struct SpoolSpace {
  int64_t capacity = 0;
  int64_t free = 0;
  int64_t held_by_steps = 0;
};

// Says why a job whose script and environment have `bytes` together does not fit in a spool, if it
// does not. Some space is kept free for srun steps, hooks and results.
Shortage FindShortage(const SpoolSpace& space, int64_t bytes);
// The same for the spool in this directory, as it is now.
Shortage FindShortage(const std::string& spool, int64_t bytes);

// Call it after `folder` could not be made for a job of `bytes`. It tries again with a small job,
// to see whether the size was over a limit that the free space does not show, such as a quota.
bool WasTooLarge(const StepFolder& folder, const spool::ShepherdSpec& spec, int64_t bytes);

}  // namespace weft
