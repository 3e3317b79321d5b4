#include "core/jobs/job_update.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/calendar.h"
#include "base/text.h"
#include "core/attempts/departures.h"
#include "core/jobs/admission.h"
#include "core/jobs/dependents.h"
#include "core/jobs/job_edit.h"
#include "model/update_keys.h"
#include "policy/access.h"
#include "state/timing.h"

namespace weft {
namespace {

// Applies the settings that only job_submit.lua has the right to, and records all its changes.
absl::Status ApplyScriptChoices(JobEdit& edit) {
  constexpr size_t kMostChangesKept = 128;
  if (edit.update.script_changes.empty()) return absl::OkStatus();
  const Caller site{.is_admin = true};
  JobEdit privileged{site, edit.settings, edit.now, edit.job, edit.spec, edit.request, edit.update};
  for (const Setting& setting : edit.update.privileged_settings)
    WEFT_RETURN_IF_ERROR(ApplySetting(privileged, setting));
  edit.job = std::move(privileged.job);
  edit.spec = std::move(privileged.spec);
  std::vector<std::string>& changes = edit.spec.script_changes;
  for (const std::string& change : edit.update.script_changes)
    changes.push_back(change + ", in an update");
  if (changes.size() > kMostChangesKept)
    changes.erase(changes.begin(), changes.end() - kMostChangesKept);
  return absl::OkStatus();
}

// A new job may be accepted beyond a limit, and then waits. But an update must not push a job that
// could run beyond one.
absl::Status CheckRaisedLimit(const JobClass& before, const JobClass& after, const JobEdit& edit) {
  const auto& was = before.Best().obstacle;
  if (const auto& is = after.Best().obstacle; is && (!was || was->reason != is->reason))
    return Invalid(is->Message());
  if (TooLateTime(edit.job) > std::max(edit.job.begin_time, edit.now)) return absl::OkStatus();
  return Invalid("Requested time limit is invalid (missing or exceeds some limit): a job of ",
                 FormatClock(edit.job.time_limit), " cannot end by its deadline");
}

// A job that moves to another account, QOS or partition must fit the limits there.
absl::Status Readmit(State& state, const Job& job, int64_t count, JobEdit& edit) {
  const std::shared_ptr<const JobClass> before =
      state.live().ClassOf(*state.live().jobs.Find(job.id.value()));
  WEFT_ASSIGN_OR_RETURN(const auto after, AdmitJob(state, edit.caller, edit.request, edit.spec,
                                                   edit.job, edit.update.refused));
  if (edit.raises_own_limit) WEFT_RETURN_IF_ERROR(CheckRaisedLimit(*before, *after, edit));
  // The new warnings are dropped, since the job's reason says the same.
  std::vector<std::string> warnings = std::move(edit.spec.warnings);
  edit.spec = *edit.job.spec;
  edit.spec.warnings = std::move(warnings);
  // Age that was gained outside an accrue limit cannot be brought in under it.
  if (!after->AccrueLimits().empty() && after->AccrueLimits() != before->AccrueLimits())
    edit.job.accrue_time = kNoTime;
  if (after->counters == before->counters) return absl::OkStatus();
  return state.CheckWithout(*before, count,
                            [&] { return CheckSubmitLimits(state, edit.caller, *after, count); });
}

}  // namespace

absl::StatusOr<JobUpdate> PrepareUpdate(const Snapshot& snapshot, HistoryReader history,
                                        std::vector<Setting> settings, size_t records) {
  constexpr size_t kMostSettings = 256;
  constexpr size_t kFewTerms = 16;
  constexpr size_t kMostTerms = 2'000'000;
  if (settings.size() > kMostSettings)
    return Invalid("Invalid request: it has ", settings.size(), " settings, and the limit is ",
                   kMostSettings);
  JobUpdate update{std::move(settings)};
  for (const auto& [key, value] : update.settings) {
    if (value.size() > kMaxListBytes)
      return Invalid("Pathname of a file, directory or other parameter too long: ", Quoted(key),
                     " has ", value.size(), " bytes, and the limit is ", kMaxListBytes);
  }
  const auto last = std::ranges::find_if(
      update.settings.rbegin(), update.settings.rend(),
      [](const Setting& each) { return absl::EqualsIgnoreCase(each.key, kDependencyKey); });
  if (last == update.settings.rend()) return update;
  const absl::StatusOr<Dependencies> parsed = ParseDependencies(last->value);
  if (!parsed.ok()) {
    update.dependency = parsed.status();  // It is reported for each job, as other bad values are.
    return update;
  }
  WEFT_ASSIGN_OR_RETURN(DependencyTargets targets,
                        DependencyTargets::LookUp(snapshot, history, *parsed));
  if (const size_t terms = targets.dependencies().terms.size();
      terms > kFewTerms && terms * records > kMostTerms)
    return Invalid("Job dependency problem: each of ", records, " jobs would have ", terms,
                   " terms, and the limit is ", kMostTerms, " together");
  targets.FollowChains(snapshot);
  update.dependency = std::move(targets);
  return update;
}

bool IsAmendment(const JobControl& control) {
  const bool amends = control.action == JobAction::kAmend;
  return (amends || control.action == JobAction::kUpdate) && control.step.empty() &&
         !control.settings.empty() &&
         std::ranges::all_of(control.settings, [amends](const Setting& each) {
           return absl::EqualsIgnoreCase(each.key, kAdminCommentKey) ||
                  (amends && std::ranges::any_of(kAmendableKeys, [&each](Text key) {
                     return absl::EqualsIgnoreCase(each.key, key);
                   }));
         });
}

absl::Status AmendEndedJob(State& state, const Caller& caller, Job job, JobUpdate& update) {
  if (!HasSayOver(caller, job)) return RequireOwnerOrAdmin(caller, job);
  JobEdit edit{caller, state.cluster().settings, state.now(), job, *job.spec, *job.request, update};
  for (const Setting& setting : update.settings) WEFT_RETURN_IF_ERROR(ApplySetting(edit, setting));
  WEFT_RETURN_IF_ERROR(CheckSpec(edit.spec));
  job.spec = std::make_shared<JobSpec>(std::move(edit.spec));
  state.jobs().Amend(std::move(job));
  return absl::OkStatus();
}

absl::Status UpdateJob(State& state, const Caller& caller, const Job& job, const IndexSet& tasks,
                       JobUpdate& update) {
  JobEdit edit{caller, state.cluster().settings, state.now(), job, *job.spec, *job.request, update};
  for (const Setting& setting : update.settings) WEFT_RETURN_IF_ERROR(ApplySetting(edit, setting));
  WEFT_RETURN_IF_ERROR(ApplyScriptChoices(edit));
  if (edit.job.array_throttle != job.array_throttle && (!tasks.empty())) {
    return Invalid("Invalid ArrayTaskThrottle value: it applies to a whole array");
  }
  WEFT_RETURN_IF_ERROR(CheckSpec(edit.spec));
  if (edit.request.partitions != job.request->partitions && !IsOperator(caller))
    edit.request.time_limit_by_admin = false;
  if (edit.request.least_time > edit.job.time_limit && job.state == JobState::kPending &&
      edit.request.least_time != job.request->least_time)
    return Invalid("Invalid time_min specification: TimeMin would be ",
                   FormatClock(edit.request.least_time), ", which is above the time limit of ",
                   FormatClock(edit.job.time_limit));
  if (job.state == JobState::kPending &&
      (edit.request != *job.request || edit.spec.account != job.spec->account ||
       edit.spec.qos != job.spec->qos)) {
    WEFT_RETURN_IF_ERROR(
        Readmit(state, job, std::max((tasks.empty() ? job.array_tasks : tasks).size(), 1U), edit));
    // The nodes that it had may not suit it any more.
    if (job.WaitsToResume())
      EditRecovery(edit.job, [](Recovery& recovery) { recovery.last_allocation = nullptr; });
  } else if (edit.request != *job.request) {
    edit.job.request = std::make_shared<ResourceRequest>(std::move(edit.request));
  }
  edit.job.spec = job.spec;
  if (edit.spec != *job.spec) edit.job.spec = std::make_shared<JobSpec>(std::move(edit.spec));
  if (update.dependency) {
    DependencyTargets& targets = **update.dependency;
    WEFT_RETURN_IF_ERROR(CheckCounterparts(edit.job));
    WEFT_RETURN_IF_ERROR(targets.CatchUp(state.live(), state.jobs().recent_endings()));
    if (targets.WaitsFor(job, tasks))
      return Invalid("Circular job dependency: job ", job.Label(), " would wait for itself");
  }

  const Job updated = state.jobs().Detach(std::move(edit.job), tasks);
  state.jobs().Put(updated);
  if (!edit.departing.empty()) DepartNodes(state, updated, edit.departing);
  if (update.dependency) JudgeNew(state, updated.id, **update.dependency);
  if (updated.spec->name != job.spec->name) {
    FreeSingletons(state, *job.spec);
    FreeSingletons(state, *updated.spec);
  }
  return absl::OkStatus();
}

}  // namespace weft
