// `scontrol update JobId=...`
#pragma once

#include <optional>
#include <vector>

#include "core/jobs/admission.h"
#include "query/dependency_targets.h"
#include "state/state.h"

namespace weft {

// The update of one job, as job_submit.lua has left it.
struct ScriptedUpdate {
  std::vector<Setting> settings;
  std::vector<Setting> privileged_settings;  // These are applied with an administrator's rights.
  std::vector<std::string> changes;          // For JobSpec::script_changes.
};

// The settings of one request, for any number of jobs.
struct JobUpdate {
  std::vector<Setting> settings;
  std::optional<absl::StatusOr<DependencyTargets>> dependency;  // If the settings have one.
  std::optional<RefusedJob> refused;  // Set if the last call of UpdateJob refused the new request.
  // As in ScriptedUpdate.
  std::vector<Setting> privileged_settings;
  std::vector<std::string> script_changes;
};

// Does the slow parts of an update, on any thread. `records` is how many records are to be changed.
absl::StatusOr<JobUpdate> PrepareUpdate(const Snapshot& snapshot, HistoryReader history,
                                        std::vector<Setting> settings, size_t records);

// Applies all the settings to a copy of a live record, or to `tasks` of it, or else applies none.
absl::Status UpdateJob(State& state, const Caller& caller, const Job& job, const IndexSet& tasks,
                       JobUpdate& update);

// Whether the request sets only what can still change once a job has ended.
bool IsAmendment(const JobControl& control);
// Applies the settings of such a request to a record that has ended, or else applies none.
absl::Status AmendEndedJob(State& state, const Caller& caller, Job job, JobUpdate& update);

}  // namespace weft
