#include "core/job_control.h"

#include <algorithm>

#include "base/signal_names.h"
#include "core/admission.h"
#include "core/dependents.h"
#include "core/filter.h"
#include "core/job_update.h"
#include "core/lifecycle.h"
#include "core/orders.h"
#include "core/steps.h"
#include "policy/access.h"

namespace weft {
namespace {

constexpr Text kPending = "Job is pending execution";

// One action, on one record at a time. Each checks first, and only then splits an array's record.
class Controller {
 public:
  Controller(State& state, const Caller& caller, const JobControl& control,
             const Selector& selector)
      : state_(state), caller_(caller), control_(control), selector_(selector) {}

  absl::Status ActOnRef(const JobRef& ref) {
    const std::vector<JobPart> parts = state_.live().Named(ref);
    if (parts.empty()) return ActOnEnded(ref);
    const auto earlier = static_cast<std::ptrdiff_t>(faults_.size());
    ActOnAll(parts);
    // Naming an array means those of its tasks that the action suits, if it suits any.
    if (control_.action != JobAction::kUpdate && faults_.size() - earlier < parts.size()) {
      faults_.erase(std::remove_if(
                        faults_.begin() + earlier, faults_.end(),
                        [](const JobFault& fault) { return fault.kind == FaultKind::kWrongState; }),
                    faults_.end());
    }
    return absl::OkStatus();
  }

  void ActOnFilter() {
    // Without ids or users, "my jobs" is what anyone but an administrator can mean.
    const bool own = !IsOperator(caller_) &&
                     (selector_.filter().users.empty() || state_.cluster().settings.privacy.jobs);
    const bool by_account =
        !selector_.filter().accounts.empty() || !selector_.filter().users.empty();
    std::vector<JobPart> parts;
    state_.live().jobs.ForEach([&](const JobEntry& entry) {
      if (!own || entry.job.spec->owner.uid == caller_.owner.uid ||
          (by_account && HasSayOver(caller_, entry.job)))
        parts.push_back({entry.job.id, {}});
    });
    ActOnAll(parts);
    std::erase_if(faults_,
                  [](const JobFault& fault) { return fault.kind == FaultKind::kWrongState; });
  }

  std::vector<JobFault> TakeFaults() { return std::move(faults_); }

 private:
  void Note(const Job& job, const absl::Status& status) {
    if (status.ok()) return;
    faults_.push_back({job.Label(),
                       absl::IsAborted(status) ? FaultKind::kWrongState : FaultKind::kRefused,
                       std::string(status.message())});
  }

  void ActOnAll(const std::vector<JobPart>& parts) {
    for (const JobPart& part : parts) {
      // An earlier part may have taken this one with it, as a dependency that can never be met.
      const Job* live = state_.live().FindJob(part.id);
      if (live == nullptr || !selector_.MatchesState(live->state) ||
          !selector_.MatchesTraits(*live))
        continue;
      const Job job = *live;
      Note(job, Act(job, part.tasks));
    }
  }

  absl::Status ActOnEnded(const JobRef& ref) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<Job> ended, state_.Ended(ref));
    if (ended.empty()) {
      faults_.push_back({ref.ToString(), FaultKind::kUnknownJob, "Invalid job id specified"});
    } else if (control_.action == JobAction::kRequeue ||
               control_.action == JobAction::kRequeueHold) {
      for (const Job& job : ended) Note(job, Revive(job, ref));
    } else {
      faults_.push_back({ref.ToString(), FaultKind::kAlreadyEnded, "Job has already finished"});
    }
    return absl::OkStatus();
  }

  absl::Status Act(Job job, const IndexSet& tasks) {
    if (!HasSayOver(caller_, job)) return RequireOwnerOrAdmin(caller_, job);
    if (!control_.step.empty()) return ActOnStep(job);
    switch (control_.action) {
      case JobAction::kComplete:
      case JobAction::kAbandon:
        return Complete(std::move(job));
      case JobAction::kCancel:
        return Cancel(std::move(job), tasks);
      case JobAction::kSignal:
        return Signal(job);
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
        return UpdateJob(state_, caller_, job, tasks, control_.settings);
    }
    return Invalid("Invalid request: unknown action");
  }

  absl::Status ActOnStep(const Job& job) {
    if (control_.action != JobAction::kCancel && control_.action != JobAction::kSignal)
      return Invalid("Invalid job id specified: this applies to a whole job");
    const Order order{
        .kind = OrderKind::kSignal, .signal = control_.signal, .scope = SignalScope::kEverything};
    if (control_.step == "batch" && job.run && HasScript(job)) {
      SendToScript(state_, job, order);
      return absl::OkStatus();
    }
    const Step* step = job.run ? FindStep(job, control_.step) : nullptr;
    if (step == nullptr)
      return absl::AbortedError(
          absl::StrCat("Invalid job id specified: it has no running step ", control_.step));
    if (control_.action == JobAction::kSignal) {
      SendToStep(state_, job, *step, order);
    } else {
      CancelStep(state_, job, step->id);
    }
    return absl::OkStatus();
  }

  absl::Status Complete(Job job) {
    if (!job.spec->interactive)
      return Refused("Requested operation is presently disabled: a batch job ends with its script");
    if (job.state == JobState::kPending) return Cancel(std::move(job), {});
    if (job.run->script_ended) return absl::OkStatus();
    if (control_.action == JobAction::kComplete) {
      FinishRun(state_, std::move(job),
                {.exit_code = control_.exit_code, .signal = control_.signal});
    } else {
      EditRun(job, [](Run& run) { run.abandoned = true; });
      StopJob(state_, std::move(job), JobState::kTimeout);
    }
    return absl::OkStatus();
  }

  absl::Status Cancel(Job job, const IndexSet& tasks) {
    if (job.state == JobState::kCompleting && job.run->outcome != JobState::kRequeued &&
        job.run->outcome != JobState::kNodeFail && job.run->preempt_time == kNoTime) {
      return absl::OkStatus();
    }
    job.cancelled_by = caller_.owner.uid;
    if (job.state == JobState::kPending) {
      EndJob(state_, state_.Detach(std::move(job), tasks), JobState::kCancelled);
    } else {
      StopJob(state_, std::move(job), JobState::kCancelled);
    }
    return absl::OkStatus();
  }

  absl::Status Signal(const Job& job) {
    if (job.state == JobState::kPending)
      return absl::AbortedError("Job can not be altered now, try again later: it has not started");
    if (state_.AgentOf(job) == AgentId()) {
      return Refused("Job can not be altered now, try again later: its node does not respond");
    }
    SignalJob(state_, job, control_.signal, control_.scope);
    return absl::OkStatus();
  }

  absl::Status ChangeHold(Job job, const IndexSet& tasks) {
    if (control_.action == JobAction::kRelease) {
      if (job.hold == Hold::kByAdmin)
        WEFT_RETURN_IF_ERROR(RequireOperator(caller_, "lift an administrator's hold"));
      if (job.hold == Hold::kNone) return absl::OkStatus();
      job.hold = Hold::kNone;
    } else if (IsOperator(caller_)) {
      job.hold = control_.action == JobAction::kHold ? Hold::kByAdmin : Hold::kByUser;
    } else {
      job.hold = std::max(job.hold, Hold::kByUser);
    }
    state_.Put(state_.Detach(std::move(job), tasks));
    return absl::OkStatus();
  }

  absl::Status PrepareRequeue(Job& job) const {
    if (!MayRequeue(state_.cluster().settings, job)) {
      return Refused(
          "Requested operation is presently disabled: only a batch job can be requeued, and not "
          "one that forbids it (--no-requeue or "
          "JobRequeue=0)");
    }
    if (control_.action == JobAction::kRequeueHold) job.hold = std::max(job.hold, Hold::kByUser);
    return absl::OkStatus();
  }

  absl::Status Requeue(Job job) {
    if (job.state == JobState::kPending) return absl::AbortedError(kPending);
    if (job.state == JobState::kCompleting && job.run->outcome == JobState::kCancelled) {
      return absl::AbortedError("Job/step already completing or completed: it is being cancelled");
    }
    if (job.state == JobState::kSuspended)
      WEFT_RETURN_IF_ERROR(RequireOperator(caller_, "requeue a suspended job"));
    WEFT_RETURN_IF_ERROR(PrepareRequeue(job));
    StopJob(state_, std::move(job), JobState::kRequeued);
    return absl::OkStatus();
  }

  absl::Status Revive(Job job, const JobRef& ref) {
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller_, job));
    if (!ref.tasks.empty() && !job.array_tasks.Minus(ref.tasks).empty()) {
      return Refused(
          "Requested operation is presently disabled: these tasks were cancelled together, and can "
          "only be requeued together");
    }
    for (const std::string& name : job.request->partitions) {
      if (const Partition* partition = state_.cluster().FindPartition(name)) {
        WEFT_RETURN_IF_ERROR(CheckPartitionAccess(caller_, *partition));
      }
    }
    WEFT_RETURN_IF_ERROR(CheckSubmitLimits(state_, *state_.classifier().ClassOf(job),
                                           std::max(job.array_tasks.size(), 1U)));
    WEFT_RETURN_IF_ERROR(PrepareRequeue(job));
    RequeueJob(state_, std::move(job));
    return absl::OkStatus();
  }

  absl::Status Suspend(Job job) {
    const bool suspend = control_.action == JobAction::kSuspend;
    WEFT_RETURN_IF_ERROR(RequireOperator(caller_, "suspend or resume a job"));
    if (job.state == JobState::kPending) return absl::AbortedError(kPending);
    if (job.state != (suspend ? JobState::kRunning : JobState::kSuspended)) {
      return absl::AbortedError(suspend ? "Job is not running" : "Job is not suspended");
    }
    SetSuspended(state_, std::move(job), suspend);
    return absl::OkStatus();
  }

  State& state_;
  const Caller& caller_;
  const JobControl& control_;
  const Selector& selector_;
  std::vector<JobFault> faults_;
};

}  // namespace

absl::StatusOr<std::vector<JobFault>> ControlJobs(State& state, const Caller& caller,
                                                  const JobControl& control) {
  if (control.action == JobAction::kSignal && (control.signal < 0 || control.signal > kLastSignal ||
                                               control.scope > SignalScope::kEverything)) {
    return Invalid("Invalid request: there is no signal ", control.signal);
  }
  if (control.filter == JobFilter()) return Invalid("No job identification provided");
  WEFT_ASSIGN_OR_RETURN(const Selector selector, Selector::Make(control.filter));
  Controller controller(state, caller, control, selector);
  for (const JobRef& ref : selector.refs()) WEFT_RETURN_IF_ERROR(controller.ActOnRef(ref));
  if (selector.refs().empty()) controller.ActOnFilter();
  return controller.TakeFaults();
}

}  // namespace weft
