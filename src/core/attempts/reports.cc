#include "core/attempts/reports.h"

#include <algorithm>

#include "core/attempts/extern_steps.h"
#include "core/attempts/hooks.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/steps.h"

namespace weft {
namespace {

// Keepers first, as when the job started.
std::vector<StepId> RunsOf(const State& state, const Job& job, Witness witness) {
  std::vector<StepId> runs;
  if (!witness.Among(state, job, job.attempt->keepers).empty())
    runs.push_back({job.id, job.restarts, StepKind::kExtern});
  if (HasScript(job) && witness.SpeaksFor(state, job, 0)) runs.push_back({job.id, job.restarts});
  for (const Step& step : job.attempt->steps) {
    if (RunsOn(state, job, step, witness))
      runs.push_back({job.id, job.restarts, StepKind::kSrun, step.id});
  }
  return runs;
}

void Relaunch(State& state, const Job& job, StepId step_id, AgentId agent) {
  if (step_id.kind == StepKind::kExtern) return SendKeeperLaunch(state, job, agent);
  if (step_id.kind == StepKind::kBatch) return SendLaunch(state, job);
  SendStepLaunch(state, job, *FindStep(job, step_id.kind == StepKind::kSrun ? step_id.number : 0),
                 agent);
}

// Nothing of the script has run, so even a job with --no-requeue goes back to the queue.
void RequeueUnlaunched(State& state, Job job, const Report& report) {
  if (report.remedy == Remedy::kRequeueAndHold) job.hold = std::max(job.hold, Hold::kByUser);
  ReplaceWarning(job, "requeued before its script began: ", report.result.launch_error);
  StopJob(state, std::move(job), JobState::kRequeued);
}

void EndScript(State& state, Job job, const Report& report) {
  const StepResult& result = report.result;
  if ((result.fault.empty() && report.remedy == Remedy::kNone) || result.launch_error.empty() ||
      job.state == JobState::kCompleting)
    return FinishRun(state, std::move(job), result);
  EditAttempt(job, [&result](Attempt& attempt) {
    attempt.result = result;
    attempt.script_ended = true;
  });
  if (report.remedy != Remedy::kNone) return RequeueUnlaunched(state, std::move(job), report);
  StopForNodeFault(state, std::move(job),
                   absl::StrCat("fault of ", result.node, ": ", result.launch_error));
}

}  // namespace

void RepeatOrders(State& state, JobId id, AgentId agent, std::set<StepId>& known) {
  const Job job = *state.live().FindJob(id);
  for (const StepId& hook : HooksOn(state, job, agent)) {
    if (known.erase(hook) == 0) SendHook(state, job, hook);
  }
  std::vector<Report> never_began;
  for (const StepId& step_id : RunsOf(state, job, agent)) {
    const Step* step = FindStep(job, step_id.kind == StepKind::kSrun ? step_id.number : 0);
    const bool stopping = step_id.kind == StepKind::kExtern
                              ? job.attempt->keepers_stopped
                              : job.state == JobState::kCompleting ||
                                    (step != nullptr && step->state == JobState::kCompleting);
    const bool launched = known.erase(step_id) > 0;
    if (!launched && (stopping || job.attempt->from_backup)) {
      never_began.push_back({step_id, {.stopped = stopping, .lost = !stopping}});
      continue;
    }
    if (!launched) Relaunch(state, job, step_id, agent);
    if (!stopping && job.attempt->suspend_time == kNoTime) continue;
    Order order = StopOrder(state, job);
    if (!stopping)
      order.kind = job.state == JobState::kSuspended ? OrderKind::kSuspend : OrderKind::kResume;
    order.step_id = step_id;
    state.Send(agent, std::move(order));
  }
  // Keepers last, as when a job ends.
  std::ranges::reverse(never_began);
  for (const Report& report : never_began) AcceptEnd(state, agent, report);
}

bool AcceptEnd(State& state, Witness witness, const Report& report) {
  const Job* job = state.live().FindJob(report.step_id.job);
  if (job == nullptr || !HoldsNodes(job->state) || job->restarts != report.step_id.attempt)
    return true;
  bool takes_part = false;
  for (uint32_t position = 0; !takes_part && position < job->attempt->allocation->nodes.size();
       ++position)
    takes_part = witness.SpeaksFor(state, *job, position);
  if (!takes_part) return false;
  // What is not awaited from one who takes part has been heard of already.
  if (report.step_id.IsHook()) {
    if (std::ranges::count(HooksOn(state, *job, witness), report.step_id) > 0)
      EndHook(state, *job, report.step_id, report.result);
  } else if (report.step_id.kind == StepKind::kExtern) {
    const IndexSet positions = witness.Among(state, *job, job->attempt->keepers);
    if (!positions.empty()) EndKeepers(state, *job, positions, report.result);
  } else if (const Step* step = FindStep(
                 *job, report.step_id.kind == StepKind::kSrun ? report.step_id.number : 0)) {
    if (!RunsOn(state, *job, *step, witness)) return true;
    Job rest = EndStepOn(state, *job, step->id, witness, report.result);
    const StepResult result = rest.attempt->result;
    if (rest.attempt->script_ended && rest.attempt->steps.empty()) {
      FinishRun(state, std::move(rest), result);
    } else {
      state.Put(std::move(rest));
    }
  } else if (report.step_id.kind == StepKind::kBatch && HasScript(*job) &&
             witness.SpeaksFor(state, *job, 0)) {
    EndScript(state, *job, report);
  }
  return true;
}

void AcceptDeath(State& state, JobId id, uint32_t position) {
  const Job* job = state.live().FindJob(id);
  if (job == nullptr || !job->attempt) return;
  const Job before = *job;
  if (before.state != JobState::kCompleting) StopJob(state, before, JobState::kNodeFail);
  const Witness witness = Witness::OfDead(position);
  std::vector<StepId> runs = RunsOf(state, before, witness);
  std::ranges::reverse(runs);
  std::ranges::copy(HooksOn(state, before, witness), std::back_inserter(runs));
  for (const StepId& step_id : runs) AcceptEnd(state, witness, {step_id, {.lost = true}});
}

}  // namespace weft
