#include "core/jobs/job_actions.h"

#include <algorithm>

#include "base/signal_names.h"
#include "core/attempts/auto_resume.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/orders.h"
#include "core/attempts/steps.h"
#include "core/jobs/admission.h"
#include "core/jobs/cron_jobs.h"
#include "core/jobs/het_jobs.h"
#include "core/jobs/job_end.h"
#include "policy/access.h"

namespace weft {
namespace {

constexpr Text kPending = "Job is pending execution";

// Each action checks first, and only then splits an array's record.
class Actions {
 public:
  Actions(State& state, const Caller& caller, const JobControl& control)
      : state_(state), caller_(caller), control_(control) {}

  absl::Status Act(Job job, const IndexSet& tasks, JobUpdate& update) {
    if (!HasSayOver(caller_, job)) return RequireOwnerOrAdmin(caller_, job);
    if (!control_.step.empty()) return ActOnStep(job, update.settings);
    switch (control_.action) {
      case JobAction::kComplete:
      case JobAction::kAbandon:
        return Complete(std::move(job));
      case JobAction::kCancel:
        return Cancel(std::move(job), tasks);
      case JobAction::kSignal:
        return Signal(std::move(job));
      case JobAction::kNotify:
        return Notify(job);
      case JobAction::kHold:
      case JobAction::kUserHold:
      case JobAction::kRelease:
        return ChangeHold(std::move(job), tasks);
      case JobAction::kRequeue:
      case JobAction::kRequeueHold:
        return Requeue(std::move(job));
      case JobAction::kSuspend:
      case JobAction::kResume:
        return Suspend(std::move(job));
      case JobAction::kUpdate:
      case JobAction::kAmend:
        return UpdateJob(state_, caller_, job, tasks, update);
      case JobAction::kReportStall:
        return Invalid("Invalid request: only a step is reported as stalled");
    }
    return Invalid("Invalid request: unknown action");
  }

  absl::Status Revive(Job job, const IndexSet& tasks) {
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller_, job));
    if (job.spec->imported)
      return Refused(
          "Requested operation is presently disabled: the job ran under Slurm, and its script was "
          "not imported");
    if (!job.spec->cron.empty())
      return Refused(
          "Requested operation is presently disabled: enable the job's entry with scrontab");
    if (!tasks.empty() && !job.array_tasks.Minus(tasks).empty()) {
      return Refused(
          "Requested operation is presently disabled: these tasks were cancelled together, and can "
          "only be requeued together");
    }
    for (const std::string& name : job.request->partitions) {
      if (const Partition* partition = state_.cluster().FindPartition(name)) {
        WEFT_RETURN_IF_ERROR(CheckPartitionAccess(caller_, *partition));
      }
    }
    WEFT_RETURN_IF_ERROR(CheckSubmitLimits(state_, caller_, *state_.ClassOf(job),
                                           std::max(job.array_tasks.size(), 1U)));
    WEFT_RETURN_IF_ERROR(PrepareRequeue(job));
    WEFT_ASSIGN_OR_RETURN(const bool is_purged, state_.jobs().IsPayloadPurged(job.SubmissionId()));
    if (HasLostLeader(state_, job)) return absl::AbortedError("Job has already finished");
    if (is_purged) {
      return Refused(
          "Requested operation is presently disabled: the job's environment or script has been "
          "purged (PurgeJobEnvAfter, PurgeJobScriptAfter), so it must be submitted anew");
    }
    RequeueJob(state_, std::move(job));
    return absl::OkStatus();
  }

 private:
  absl::Status ActOnStep(const Job& job, const std::vector<Setting>& settings) {
    if (control_.action != JobAction::kCancel && control_.action != JobAction::kSignal &&
        control_.action != JobAction::kUpdate && control_.action != JobAction::kReportStall)
      return Invalid("Invalid job id specified: this applies to a whole job");
    const Order order{
        .kind = OrderKind::kSignal, .signal = control_.signal, .scope = SignalScope::kEverything};
    if (control_.action <= JobAction::kSignal && control_.step == "batch" && job.attempt &&
        ScriptRuns(job)) {
      SendToScript(state_, job, order);
      return absl::OkStatus();
    }
    const Step* step = job.attempt ? job.attempt->FindStep(Text(control_.step)) : nullptr;
    if (step == nullptr)
      return absl::AbortedError(
          absl::StrCat("Invalid job id specified: it has no running step ", control_.step));
    if (control_.action == JobAction::kUpdate) return UpdateStep(job, *step, settings);
    if (control_.action == JobAction::kSignal) {
      SendToStep(state_, job, *step, order);
    } else if (control_.action == JobAction::kReportStall) {
      StopStalledStep(state_, job, *step);
    } else {
      CancelStep(state_, job, step->id, caller_.owner.uid);
    }
    return absl::OkStatus();
  }

  absl::Status UpdateStep(const Job& job, const Step& step, const std::vector<Setting>& settings) {
    if (settings.size() != 1 || !absl::EqualsIgnoreCase(settings.front().key, "TimeLimit"))
      return Invalid("Update of this parameter is not supported: a step has only a TimeLimit");
    Text value = settings.front().value;
    const bool more = absl::ConsumePrefix(&value, "+");
    const bool less = !more && value != "-1" && absl::ConsumePrefix(&value, "-");
    WEFT_ASSIGN_OR_RETURN(Duration limit,
                          WithContext("Invalid TimeLimit value", ParseTimeLimit(value)));
    if (more || less) {
      limit = step.time_limit + (more ? limit : -limit);
      if (step.time_limit == Duration() || limit <= Duration())
        return Invalid("Invalid TimeLimit value: the step has no limit, or no time would be left");
    }
    return LimitStepTime(state_, job, step, limit < kUnlimited ? limit : Duration());
  }

  absl::Status Notify(const Job& job) {
    if (control_.settings.size() != 1) return Invalid("Invalid request: it has no message");
    const std::string message = Printable(control_.settings.front().value);
    if (message.size() > kLongestNote)
      return Invalid("Invalid request: the message has ", message.size(),
                     " bytes, and the limit is ", kLongestNote);
    if (job.state != JobState::kRunning) return absl::AbortedError("Job is not running");
    const Order order{.kind = OrderKind::kNote, .cause = message};
    job.spec->HasScript() ? SendToScript(state_, job, order)
                          : SendToScriptAndSteps(state_, job, order);
    return absl::OkStatus();
  }

  absl::Status Complete(Job job) {
    if (!job.spec->interactive)
      return Refused("Requested operation is presently disabled: a batch job ends with its script");
    if (job.state == JobState::kPending) return Cancel(std::move(job), {});
    if (job.attempt->script == ScriptState::kEnded) return absl::OkStatus();
    if (control_.action == JobAction::kComplete) {
      FinishScript(state_, std::move(job),
                   {.exit_code = control_.exit_code, .signal = control_.signal});
    } else {
      StopJob(state_, std::move(job), JobState::kTimeout, StopCause::kInactiveClient);
    }
    return absl::OkStatus();
  }

  absl::Status Cancel(Job job, const IndexSet& tasks) {
    if (!job.spec->cron.empty() && state_.cluster().settings.cron.needs_explicit_cancel &&
        !control_.reaches_cron_jobs)
      return Refused("Cannot cancel scrontab jobs without --cron flag.");
    if (job.state == JobState::kCompleting && job.cancelled_by) return absl::OkStatus();
    job.cancelled_by = caller_.owner.uid;
    if (job.state == JobState::kPending) {
      EndJob(state_, state_.jobs().Detach(std::move(job), tasks), JobState::kCancelled);
    } else if (job.state == JobState::kCompleting && job.attempt->outcome != JobState::kRequeued &&
               job.attempt->outcome != JobState::kNodeFail &&
               job.attempt->preempt_time == kNoTime) {
      state_.jobs().Put(job);  // It ends as it would have, but ConcludeAttempt will not rerun it.
    } else {
      StopJob(state_, std::move(job), JobState::kCancelled);
    }
    return absl::OkStatus();
  }

  absl::Status Signal(Job job) {
    if (job.state == JobState::kPending || job.attempt->phase == Phase::kBooting)
      return absl::AbortedError("Job can not be altered now, try again later: it has not started");
    if (!job.attempt->HasDeparted(0) && state_.nodes().AgentOf(job) == AgentId()) {
      return Refused("Job can not be altered now, try again later: its node does not respond");
    }
    SignalJob(state_, job, control_.signal, control_.scope);
    const bool stops = control_.signal == ParseSignal("STOP").value_or(0);
    if (stops || (job.attempt->is_stopped && control_.signal == ParseSignal("CONT").value_or(0))) {
      EditAttempt(job, [stops](Attempt& attempt) { attempt.is_stopped = stops; });
      state_.jobs().Put(std::move(job));
    }
    return absl::OkStatus();
  }

  absl::Status ChangeHold(Job job, const IndexSet& tasks) {
    if (control_.action == JobAction::kRelease) {
      if (job.hold == Hold::kByAdmin)
        WEFT_RETURN_IF_ERROR(RequireOperator(caller_, "lift an administrator's hold"));
      if (job.hold == Hold::kNone) return absl::OkStatus();
      job.special_exit.reset();
      job.hold = Hold::kNone;
    } else if (IsOperator(caller_)) {
      job.hold = control_.action == JobAction::kHold ? Hold::kByAdmin : Hold::kByUser;
    } else {
      job.hold = std::max(job.hold, Hold::kByUser);
    }
    state_.jobs().Put(state_.jobs().Detach(std::move(job), tasks));
    return absl::OkStatus();
  }

  absl::Status PrepareRequeue(Job& job) const {
    if (!MayRequeue(state_.cluster().settings, job)) {
      return Refused(
          "Requested operation is presently disabled: only a batch job can be requeued, and not "
          "one that forbids it (--no-requeue or "
          "JobRequeue=0)");
    }
    if (control_.action != JobAction::kRequeueHold) return absl::OkStatus();
    job.hold = std::max(job.hold, Hold::kByUser);
    if (control_.special_exit) job.special_exit = job.attempt ? job.attempt->result.exit_code : 0;
    return absl::OkStatus();
  }

  absl::Status Requeue(Job job) {
    if (job.state == JobState::kPending && !job.spec->cron.empty() &&
        control_.action == JobAction::kRequeue) {
      // Its next run is skipped.
      job.begin_time = NextCronTime(state_.cluster().settings, *job.spec,
                                    std::max(job.begin_time, state_.now()));
      job.accrue_time = kNoTime;
      state_.jobs().Put(std::move(job));
      return absl::OkStatus();
    }
    if (job.state == JobState::kPending) return absl::AbortedError(kPending);
    if (job.state == JobState::kCompleting && job.attempt->outcome == JobState::kCancelled) {
      return absl::AbortedError("Job/step already completing or completed: it is being cancelled");
    }
    if (job.state == JobState::kSuspended)
      WEFT_RETURN_IF_ERROR(RequireOperator(caller_, "requeue a suspended job"));
    WEFT_RETURN_IF_ERROR(PrepareRequeue(job));
    job.cancelled_by.reset();
    StopJob(state_, std::move(job), JobState::kRequeued);
    return absl::OkStatus();
  }

  absl::Status Suspend(Job job) {
    const bool suspend = control_.action == JobAction::kSuspend;
    WEFT_RETURN_IF_ERROR(RequireOperator(caller_, "suspend or resume a job"));
    if (job.state == JobState::kPending) return absl::AbortedError(kPending);
    if (job.state != (suspend ? JobState::kRunning : JobState::kSuspended) ||
        job.attempt->phase == Phase::kBooting) {
      return absl::AbortedError(suspend ? "Job is not running" : "Job is not suspended");
    }
    SetSuspended(state_, std::move(job), suspend);
    return absl::OkStatus();
  }

  State& state_;
  const Caller& caller_;
  const JobControl& control_;
};

}  // namespace

absl::Status ActOnJob(State& state, const Caller& caller, const JobControl& control, Job job,
                      const IndexSet& tasks, JobUpdate& update) {
  return Actions(state, caller, control).Act(std::move(job), tasks, update);
}

absl::Status RequeueEnded(State& state, const Caller& caller, const JobControl& control, Job job,
                          const IndexSet& tasks) {
  return Actions(state, caller, control).Revive(std::move(job), tasks);
}

}  // namespace weft
