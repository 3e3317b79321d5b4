#include "core/jobs/job_control.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "base/signal_names.h"
#include "core/admin/audit.h"
#include "core/jobs/admission.h"
#include "core/jobs/het_jobs.h"
#include "core/jobs/job_actions.h"
#include "model/update_keys.h"
#include "policy/access.h"

namespace weft {
namespace {

JobFault AlreadyEnded(const JobRef& ref) {
  return {ref.ToString(), FaultKind::kAlreadyEnded, "Job has already finished"};
}

}  // namespace

absl::StatusOr<JobControlTask> JobControlTask::Plan(const QueryContext& context,
                                                    HistoryReader history, JobControl control) {
  if (control.action == JobAction::kSignal && (control.signal < 0 || control.signal > kLastSignal ||
                                               control.scope > SignalScope::kEverything)) {
    return Invalid("Invalid request: there is no signal ", control.signal);
  }
  if (control.action == JobAction::kAmend && !IsAmendment(control))
    return Invalid("Invalid request: only these can be amended: ",
                   absl::StrJoin(kAmendableKeys, ", "));
  if (control.filter == JobFilter()) return Invalid("No job identification provided");
  WEFT_ASSIGN_OR_RETURN(Selector selector, Selector::Make(std::move(control.filter)));
  JobControlTask task(context.caller, std::move(control), std::move(selector));
  if (task.selector_.refs().empty()) {
    task.FindByFilter(context.snapshot);
  } else {
    WEFT_RETURN_IF_ERROR(task.FindByIds(context.snapshot, history));
  }
  if (task.control_.action == JobAction::kCancel) task.OrderForCancelling(context.snapshot);
  if (task.control_.action == JobAction::kUpdate || task.amends_) {
    WEFT_ASSIGN_OR_RETURN(
        task.update_, PrepareUpdate(context.snapshot, history, std::move(task.control_.settings),
                                    task.targets_.size()));
  }
  return task;
}

bool JobControlTask::ReachesEnded() const {
  return amends_ || control_.action == JobAction::kRequeue ||
         control_.action == JobAction::kRequeueHold;
}

absl::Status JobControlTask::ConsultScript(
    const Snapshot& snapshot, HistoryReader history,
    absl::FunctionRef<absl::Status(const Job& job, ScriptedUpdate& update)> script) {
  const size_t records = targets_.size();
  const auto consult = [&](const Job& job, Target& target) -> absl::Status {
    if (!HasSayOver(caller_, job)) WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller_, job));
    ScriptedUpdate scripted{update_.settings};
    WEFT_RETURN_IF_ERROR(script(job, scripted));
    if (scripted.changes.empty() && scripted.settings == update_.settings) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(JobUpdate update,
                          PrepareUpdate(snapshot, history, std::move(scripted.settings), records));
    update.privileged_settings = std::move(scripted.privileged_settings);
    update.script_changes = std::move(scripted.changes);
    target.update = std::make_shared<JobUpdate>(std::move(update));
    return absl::OkStatus();
  };
  for (Target& target : std::exchange(targets_, {})) {
    const Job* job = snapshot.FindJob(target.id);
    const absl::Status status = job == nullptr ? absl::OkStatus() : consult(*job, target);
    if (absl::IsCancelled(status)) return status;
    if (status.ok()) {
      targets_.push_back(std::move(target));
    } else {
      operands_[target.operand].faults.push_back(
          {job->Label(), FaultKind::kRefused, std::string(status.message())});
    }
  }
  return absl::OkStatus();
}

void JobControlTask::AddTarget(size_t operand, const Job& job, const IndexSet& tasks) {
  targets_.push_back(
      {operand, job.id, job.array_id, tasks.empty() ? job.array_tasks : tasks, tasks.empty()});
}

size_t JobControlTask::AddComponents(size_t operand, const JobRef& ref, const Job& leader) {
  const HetPlace& het = leader.spec->het;
  if (het.leader != leader.id || ref.het_offset) return 0;
  targets_.back().with_all_components = true;
  // The leader takes the others along when it stops.
  const bool leader_suffices =
      control_.step.empty() && !HasEnded(leader.state) &&
      (control_.action == JobAction::kCancel || control_.action == JobAction::kComplete ||
       control_.action == JobAction::kRequeue || control_.action == JobAction::kRequeueHold);
  if (leader_suffices) return 0;
  for (uint32_t offset = 1; offset < het.size; ++offset)
    targets_.push_back(
        {.operand = operand, .id = het.IdOf(offset), .whole = true, .with_all_components = true});
  return het.size - 1;
}

void JobControlTask::FindByFilter(const Snapshot& snapshot) {
  const JobFilter& filter = selector_.filter();
  // A request without ids or users is about the caller's own jobs, unless an administrator makes
  // it.
  const bool own =
      !IsOperator(caller_) && (filter.users.empty() || snapshot.cluster().settings.privacy.jobs);
  const bool by_account = !filter.accounts.empty() || !filter.users.empty();
  operands_.emplace_back();
  snapshot.jobs.ForEach([&](const JobEntry& entry) {
    const Job& job = entry.job;
    if (selector_.MatchesState(job.state) && selector_.MatchesTraits(job) &&
        (!own || Owns(caller_, job) || (by_account && HasSayOver(caller_, job)))) {
      AddTarget(0, job, {});
      targets_.back().with_all_components = true;
    }
  });
}

absl::Status JobControlTask::FindByIds(const Snapshot& snapshot, HistoryReader history) {
  constexpr size_t kMostTargets = 5'000'000;
  std::set<std::pair<JobId, std::string>> seen;
  std::map<JobId, std::vector<size_t>> not_live;
  for (const JobRef& ref : selector_.refs()) {
    if (!seen.emplace(ref.id, ref.het_offset ? "+" : ref.tasks.ToCompact()).second) continue;
    size_t components = 0;
    const std::vector<JobPart> parts = snapshot.Named(ref);
    if (parts.empty()) not_live[ref.id].push_back(operands_.size());
    for (const JobPart& part : parts) {
      const Job& job = *snapshot.FindJob(part.id);
      if (!selector_.MatchesState(job.state) || !selector_.MatchesTraits(job)) continue;
      AddTarget(operands_.size(), job, part.tasks);
      components += AddComponents(operands_.size(), ref, job);
    }
    operands_.push_back({ref, parts.size() + components, parts.empty()});
    if (targets_.size() > kMostTargets)
      return Invalid("Invalid request: its ids name over ", kMostTargets, " jobs");
  }
  for (const auto& [id, operands] : not_live)
    WEFT_RETURN_IF_ERROR(FindEnded(snapshot, history, operands));
  return absl::OkStatus();
}

// The operands all have one id, whose history is read once.
absl::Status JobControlTask::FindEnded(const Snapshot& snapshot, HistoryReader history,
                                       const std::vector<size_t>& operands) {
  std::map<uint32_t, size_t> by_task;
  std::vector<size_t> others;
  for (const size_t operand : operands) {
    if (const IndexSet& tasks = operands_[operand].ref.tasks; tasks.size() == 1) {
      by_task[tasks.front()] = operand;
    } else {
      others.push_back(operand);
    }
  }
  size_t unknown = operands.size();
  const auto offer = [&](size_t operand, const Job& job) {
    const std::optional<IndexSet> tasks = PartNamed(operands_[operand].ref, job);
    if (!tasks) return;
    if (operands_[operand].records++ == 0) --unknown;
    if (!ReachesEnded() || !selector_.MatchesState(job.state)) return;
    AddTarget(operand, job, *tasks);
    operands_[operand].records += AddComponents(operand, operands_[operand].ref, job);
  };
  const JobRef& first = operands_[operands.front()].ref;
  WEFT_RETURN_IF_ERROR(history(
      {snapshot.sequence, operands.size() == 1 ? first : JobRef{first.id}}, [&](const Job& job) {
        for (const size_t operand : others) offer(operand, job);
        for (auto each = job.IsArray() ? by_task.lower_bound(job.array_tasks.front())
                                       : by_task.end();
             each != by_task.end() && each->first <= job.array_tasks.back(); ++each)
          offer(each->second, job);
        return ReachesEnded() || unknown > 0;
      }));
  for (const size_t position : operands) {
    Operand& operand = operands_[position];
    if (operand.records == 0) {
      operand.faults.push_back(
          {operand.ref.ToString(), FaultKind::kUnknownJob, "Invalid job id specified"});
    } else if (!ReachesEnded()) {
      operand.faults.push_back(AlreadyEnded(operand.ref));
    }
  }
  return absl::OkStatus();
}

// Jobs may start between two batches of the request. Waiting jobs are cancelled first, and the
// later before the earlier, so that none starts only because the request has ended a job ahead of
// it.
void JobControlTask::OrderForCancelling(const Snapshot& snapshot) {
  const auto started = std::ranges::stable_partition(targets_, [&snapshot](const Target& target) {
    const Job* job = snapshot.FindJob(target.id);
    return job != nullptr && job->state == JobState::kPending;
  });
  std::ranges::stable_sort(
      targets_.begin(), started.begin(), std::greater(),
      [](const Target& each) { return each.array_id != kNoJob ? each.array_id : each.id; });
}

void JobControlTask::Advance(State& state) {
  // The components of one job change within one batch, so that none starts without the others.
  const auto is_next_component = [&] {
    return !done() && targets_.front().with_all_components &&
           operands_[targets_.front().operand].ref.id != kNoJob &&
           targets_.front().id != operands_[targets_.front().operand].ref.id;
  };
  do {
    ActOnNext(state);
  } while (is_next_component());
}

void JobControlTask::ActOnNext(State& state) {
  const Snapshot& live = state.live();
  Target target = std::move(targets_.front());
  targets_.pop_front();
  if (const Job* record = live.FindJob(target.id);
      record == nullptr || !target.tasks.Minus(record->array_tasks).empty()) {
    std::vector<JobPart> parts = target.array_id == kNoJob
                                     ? std::vector<JobPart>()
                                     : live.Named({target.array_id, target.tasks});
    if (parts.empty()) return ActOnEnded(state, target);
    // The target's tasks have been split over several records since the snapshot. The waiting tasks
    // come first, so that no more of them start while the started ones are dealt with.
    std::ranges::stable_partition(parts, [&live](const JobPart& part) {
      return live.FindJob(part.id)->state == JobState::kPending;
    });
    operands_[target.operand].records += parts.size() - 1;
    for (; parts.size() > 1; parts.pop_back())
      targets_.push_front({target.operand, parts.back().id, target.array_id, parts.back().tasks,
                           target.whole, target.update});
    target.id = parts.front().id;
    target.tasks = parts.front().tasks;
  }
  const Job job = *live.FindJob(target.id);
  if (!selector_.MatchesState(job.state)) return;
  if (const absl::Status status = CheckComponent(target, job); !status.ok())
    return Note(state, target, job, status);
  Note(state, target, job,
       ActOnJob(state, caller_, control_, job, target.whole ? IndexSet() : target.tasks,
                target.update ? *target.update : update_));
}

absl::Status JobControlTask::CheckComponent(const Target& target, const Job& job) const {
  return job.IsHet() && !target.with_all_components && control_.step.empty()
             ? CheckActsOnOneComponent(control_, job)
             : absl::OkStatus();
}

void JobControlTask::ActOnEnded(State& state, const Target& target) {
  Operand& operand = operands_[target.operand];
  // A record that has ended since the snapshot is skipped, unless it is the last one that an id
  // names.
  if (operand.ref.id == kNoJob || (!operand.has_ended && --operand.records > 0)) return;
  if (!ReachesEnded()) return operand.faults.push_back(AlreadyEnded(operand.ref));
  // Naming the tasks lets an array's first record be found without reading all the others.
  const auto ended =
      state.jobs().Ended({target.id, target.id == target.array_id ? target.tasks : IndexSet()});
  if (!ended.ok())
    return operand.faults.push_back(
        {operand.ref.ToString(), FaultKind::kRefused, std::string(ended.status().message())});
  for (const Job& job : *ended) {
    absl::Status status = CheckComponent(target, job);
    if (status.ok())
      status = amends_ ? AmendEndedJob(state, caller_, job, update_)
                       : RequeueEnded(state, caller_, control_, job, operand.ref.tasks);
    Note(state, target, job, status);
  }
}

void JobControlTask::Note(State& state, const Target& target, const Job& job,
                          const absl::Status& status) {
  if (status.ok())
    return AuditJobAction(state, caller_, control_, update_.settings, job,
                          target.whole ? IndexSet() : target.tasks);
  const size_t operand = target.operand;
  std::vector<JobFault>& faults = operands_[operand].faults;
  if (update_.refused && !refused_) {
    refused_ = update_.refused;
    refused_at_ = {operand, faults.size()};
  }
  faults.push_back({job.Label(),
                    absl::IsAborted(status) ? FaultKind::kWrongState : FaultKind::kRefused,
                    std::string(status.message())});
}

std::vector<JobFault> JobControlTask::TakeFaults(const Snapshot& snapshot) {
  if (refused_) {
    std::string& message = operands_[refused_at_.first].faults[refused_at_.second].message;
    message = std::string(WithAdvice(snapshot, caller_, refused_, Invalid(message)).message());
  }
  std::vector<JobFault> faults;
  for (Operand& operand : operands_) {
    // For a filter or an array, jobs in the wrong state are no fault as long as the action suits at
    // least one job.
    if (operand.ref.id == kNoJob ||
        (control_.action != JobAction::kUpdate && operand.faults.size() < operand.records))
      std::erase_if(operand.faults,
                    [](const JobFault& fault) { return fault.kind == FaultKind::kWrongState; });
    std::ranges::move(operand.faults, std::back_inserter(faults));
  }
  return faults;
}

}  // namespace weft
