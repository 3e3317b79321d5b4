// Turns submissions into jobs, or says why not.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/dependency_targets.h"
#include "state/state.h"

namespace weft {

// A job that was refused for what it requests, with the obstacle that the refusal names.
struct RefusedJob {
  Job job;
  Obstacle obstacle;
};

// What job_submit.lua has decided beyond the submission. It needs none of the submitter's rights.
struct ScriptChoices {
  std::optional<int32_t> nice;
  std::optional<uint32_t> priority;
  std::vector<std::string> changes;  // For JobSpec::script_changes.
};

// A submission on its way through the core. The slow parts run on other threads: Prepare before the
// core sees the submission, and WithAdvice after a refusal.
struct PreparedSubmission {
  Submission submission;
  absl::StatusOr<DependencyTargets> targets;
  std::optional<RefusedJob> refused;
  // The job's AdminComment. Only the controller sets this; the one in the submission is dropped.
  std::string admin_comment;
  ScriptChoices script;
  // The further components of a heterogeneous job, which have left `submission`.
  std::vector<std::shared_ptr<PreparedSubmission>> components;
  bool is_cron_entry = false;  // Otherwise JobSpec::cron is dropped.
};

PreparedSubmission Prepare(const Snapshot& snapshot, HistoryReader history, Submission submission);

absl::StatusOr<Receipt> Submit(State& state, const Caller& caller, PreparedSubmission& prepared,
                               const std::shared_ptr<const Payload>& payload);

// The record that the submission would become, or its leader's. Changes nothing.
absl::StatusOr<Job> WillRun(State& state, const Caller& caller, PreparedSubmission& prepared);

// Checks one submission, which has no further components, and returns the record that it would
// become with this id.
absl::StatusOr<Job> MakeJob(State& state, const Caller& caller, PreparedSubmission& prepared,
                            JobId id, HetPlace het = {});
absl::Status CheckPayload(const Payload& payload);

// Adds to a refusal the smallest change with which the job would be accepted, if there is one.
absl::Status WithAdvice(const Snapshot& snapshot, const Caller& caller,
                        const std::optional<RefusedJob>& refused, const absl::Status& refusal);

// Checks a job's account, QOS and request for this caller. Fills in the default account and QOS,
// and drops the partitions that are closed to the caller if others remain. Appends to the spec's
// warnings what will keep the job waiting. Sets `refused` for WithAdvice.
absl::StatusOr<std::shared_ptr<const JobClass>> AdmitJob(State& state, const Caller& caller,
                                                         ResourceRequest request, JobSpec spec,
                                                         Job& job,
                                                         std::optional<RefusedJob>& refused);
// Fails unless the limits on submitted jobs have room for this many more jobs.
absl::Status CheckSubmitLimits(State& state, const Caller& caller, const JobClass& job_class,
                               int64_t jobs);

// Checks the sizes and ranges of what a user may set.
absl::Status CheckSpec(const JobSpec& spec);
// Whether the caller's job may have --reboot.
absl::Status CheckReboot(const Settings& settings, const Caller& caller);

}  // namespace weft
