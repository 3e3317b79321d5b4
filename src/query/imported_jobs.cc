#include "query/imported_jobs.h"

#include <algorithm>

namespace weft {

absl::Status CheckPastJob(const Job& job, const std::vector<Step>& steps) {
  const auto fault = [&job](Text what) {
    return Invalid("Invalid request: job ", job.id.value(), " ", what);
  };
  if (job.id == kNoJob || std::max(job.id, job.array_id).value() > kLastImportedId)
    return fault(absl::StrCat("has an id that is not from 1 to ", kLastImportedId));
  if (!job.spec || !job.request) return fault("has no description");
  if (job.state > JobState::kPreempted || !HasEnded(job.state)) return fault("has not ended");
  if (job.IsArray() == job.array_tasks.empty())
    return fault("has either an array or tasks, not both");
  if (!job.attempt) return steps.empty() ? absl::OkStatus() : fault("has steps, but never started");
  if (!job.attempt->allocation || job.attempt->allocation->nodes.empty() ||
      !job.attempt->steps.empty())
    return fault("has no nodes, or has steps that still run");
  uint32_t last_id = 0;
  for (const Step& step : steps) {
    const auto is_outside = [&job](const StepNode& node) {
      return node.slot >= job.attempt->allocation->nodes.size();
    };
    if (std::exchange(last_id, step.id) >= step.id || step.state > JobState::kPreempted ||
        std::ranges::any_of(step.nodes, is_outside))
      return fault("has a step out of order, in no known state or on another job's node");
  }
  return absl::OkStatus();
}

absl::Status CheckImportedJob(const Job& job, const std::vector<Step>& steps) {
  if (job.spec && job.request && job.spec->imported) return CheckPastJob(job, steps);
  return Invalid("Invalid request: job ", job.id.value(), " is not an imported job");
}
absl::StatusOr<ImportedJobChecker::IdUse*> ImportedJobChecker::UseOf(JobId id) {
  const auto [position, is_first] = uses_.try_emplace(id);
  IdUse& use = position->second;
  if (!is_first) return &use;
  use.by_own_job = snapshot_.AnyNamed({.id = id});
  // The records with this id come first, and then the tasks if it is an array's.
  WEFT_RETURN_IF_ERROR(
      history_({.sequence = snapshot_.sequence, .job = {.id = id}, .earlier_runs = true},
               [&use, id](const Job& job) {
                 use.by_own_job |= !job.spec->imported;
                 if (job.id != id) return false;
                 use.submit_times.push_back(job.submit_time);
                 use.next_attempt = job.restarts + 1;
                 return true;
               }));
  return &use;
}

absl::StatusOr<ImportedJobChecker::Novelty> ImportedJobChecker::Check(Job& job) {
  WEFT_ASSIGN_OR_RETURN(const IdUse* array, UseOf(job.SubmissionId()));
  WEFT_ASSIGN_OR_RETURN(IdUse * own, UseOf(job.id));
  if (array->by_own_job || own->by_own_job) return Novelty::kClash;
  if (std::ranges::count(own->submit_times, job.submit_time) > 0) return Novelty::kKnown;
  if (!own->submit_times.empty() && own->submit_times.back() > job.submit_time)
    return Novelty::kClash;
  own->submit_times.push_back(job.submit_time);
  job.restarts = own->next_attempt++;
  return Novelty::kNew;
}

}  // namespace weft
