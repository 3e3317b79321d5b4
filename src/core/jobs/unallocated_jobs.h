// srun --no-allocate: an administrator's job that runs beside all others, even on drained nodes.
//
// It holds no CPUs, memory or devices, so neither the scheduler nor any limit has to make room.
#pragma once

#include "state/state.h"

namespace weft {

// Checks the submission of such a job. If it names no partition, it gets one that has all its
// nodes.
absl::Status PrepareUnallocated(const Snapshot& live, const Caller& caller, Submission& submission);

// How the job's tasks are divided among its nodes. Fails if they cannot be launched there now.
absl::StatusOr<Booking> BookUnallocated(const State& state, const JobClass& job_class);

}  // namespace weft
