// Turns submissions into jobs, or says why not.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/state.h"

namespace weft {

absl::StatusOr<Receipt> Submit(State& state, const Caller& caller, Submission submission,
                               std::shared_ptr<const Payload> payload);
// The record that the submission would become. Changes nothing.
absl::StatusOr<JobEntry> Rehearse(State& state, const Caller& caller, Submission submission);

// Checks a job's account, QOS and request for this caller. Fills in the defaults of the first two,
// and drops the partitions that are closed to the caller if others remain. Appends to the spec's
// warnings what will keep the job waiting.
absl::StatusOr<std::shared_ptr<const JobClass>> AdmitJob(State& state, const Caller& caller,
                                                         ResourceRequest request, JobSpec spec,
                                                         Job& job);
// Whether the limits on submitted jobs have room for so many more.
absl::Status CheckSubmitLimits(State& state, const JobClass& job_class, int64_t jobs);

// Checks the sizes and ranges of what a user may set.
absl::Status CheckSpec(const JobSpec& spec);

}  // namespace weft
