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

// Checks a request for this caller, and drops the partitions that are closed to them if others
// remain. Appends to `warnings` what will keep the job waiting.
absl::StatusOr<std::shared_ptr<const JobClass>> AdmitRequest(State& state, const Caller& caller,
                                                             ResourceRequest request,
                                                             std::vector<std::string>& warnings);
// Checks the sizes and ranges of what a user may set.
absl::Status CheckSpec(const JobSpec& spec);

}  // namespace weft
