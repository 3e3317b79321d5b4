#include "core/attempts/reports.h"

#include <algorithm>

#include "core/attempts/hooks.h"
#include "core/attempts/extern_steps.h"
#include "core/attempts/lifecycle.h"
#include "core/attempts/steps.h"

namespace weft {
namespace {

// Keepers first, as when the job started.
std::vector<RunId> RunsOf(const State& state, const Job& job, Witness witness) {
  std::vector<RunId> runs;
  if (!witness.Among(state, job, job.run->keepers).empty())
    runs.push_back({job.id, job.restarts, kKeeper});
  if (HasScript(job) && witness.SpeaksFor(state, job, 0)) runs.push_back({job.id, job.restarts, 0});
  for (const Step& step : job.run->steps) {
    if (RunsOn(state, job, step, witness)) runs.push_back({job.id, job.restarts, step.id});
  }
  return runs;
}

void Relaunch(State& state, const Job& job, RunId run, AgentId agent) {
  if (run.step == kKeeper) return SendKeeperLaunch(state, job, agent);
  if (run.step == 0) return SendLaunch(state, job);
  SendStepLaunch(state, job, *FindStep(job, run.step), agent);
}

// Nothing of the script has run, so even a job with --no-requeue goes back to the queue.
void RequeueUnlaunched(State& state, Job job, const Report& report) {
  if (report.remedy == Remedy::kRequeueAndHold) job.hold = std::max(job.hold, Hold::kByUser);
  ReplaceWarning(job, "requeued before its script began: ", report.result.launch_error);
  StopJob(state, std::move(job), JobState::kRequeued);
}

void EndScript(State& state, Job job, const Report& report) {
  const RunResult& result = report.result;
  if ((result.fault.empty() && report.remedy == Remedy::kNone) || result.launch_error.empty() ||
      job.state == JobState::kCompleting)
    return FinishRun(state, std::move(job), result);
  EditRun(job, [&result](Run& run) {
    run.result = result;
    run.script_ended = true;
  });
  if (report.remedy != Remedy::kNone) return RequeueUnlaunched(state, std::move(job), report);
  StopForNodeFault(state, std::move(job),
                   absl::StrCat("fault of ", result.node, ": ", result.launch_error));
}

}  // namespace

void RepeatOrders(State& state, JobId id, AgentId agent, std::set<RunId>& known) {
  const Job job = *state.live().FindJob(id);
  for (const RunId& hook : HooksOn(state, job, agent)) {
    if (known.erase(hook) == 0) SendHook(state, job, hook.step);
  }
  std::vector<Report> never_began;
  for (const RunId& run : RunsOf(state, job, agent)) {
    const Step* step = FindStep(job, run.step);
    const bool stopping = run.step == kKeeper
                              ? job.run->keepers_stopped
                              : job.state == JobState::kCompleting ||
                                    (step != nullptr && step->state == JobState::kCompleting);
    const bool launched = known.erase(run) > 0;
    if (!launched && (stopping || job.run->from_backup)) {
      never_began.push_back({run, {.stopped = stopping, .lost = !stopping}});
      continue;
    }
    if (!launched) Relaunch(state, job, run, agent);
    if (!stopping && job.run->suspend_time == kNoTime) continue;
    Order order = StopOrder(state, job);
    if (!stopping)
      order.kind = job.state == JobState::kSuspended ? OrderKind::kSuspend : OrderKind::kResume;
    order.run = run;
    state.Send(agent, std::move(order));
  }
  // Keepers last, as when a job ends.
  std::ranges::reverse(never_began);
  for (const Report& report : never_began) AcceptEnd(state, agent, report);
}

bool AcceptEnd(State& state, Witness witness, const Report& report) {
  const Job* job = state.live().FindJob(report.run.job);
  if (job == nullptr || !HoldsNodes(job->state) || job->restarts != report.run.attempt) return true;
  bool takes_part = false;
  for (uint32_t position = 0; !takes_part && position < job->run->allocation->nodes.size();
       ++position)
    takes_part = witness.SpeaksFor(state, *job, position);
  if (!takes_part) return false;
  // What is not awaited from one who takes part has been heard of already.
  if (report.run.step >= kFirstProlog) {
    if (std::ranges::count(HooksOn(state, *job, witness), report.run) > 0)
      EndHook(state, *job, report.run.step, report.result);
  } else if (report.run.step == kKeeper) {
    const IndexSet positions = witness.Among(state, *job, job->run->keepers);
    if (!positions.empty()) EndKeepers(state, *job, positions, report.result);
  } else if (const Step* step = FindStep(*job, report.run.step)) {
    if (!RunsOn(state, *job, *step, witness)) return true;
    Job rest = EndStepOn(state, *job, step->id, witness, report.result);
    const RunResult result = rest.run->result;
    if (rest.run->script_ended && rest.run->steps.empty()) {
      FinishRun(state, std::move(rest), result);
    } else {
      state.Put(std::move(rest));
    }
  } else if (report.run.step == 0 && HasScript(*job) && witness.SpeaksFor(state, *job, 0)) {
    EndScript(state, *job, report);
  }
  return true;
}

void AcceptDeath(State& state, JobId id, uint32_t position) {
  const Job* job = state.live().FindJob(id);
  if (job == nullptr || !job->run) return;
  const Job before = *job;
  if (before.state != JobState::kCompleting) StopJob(state, before, JobState::kNodeFail);
  const Witness witness = Witness::OfDead(position);
  std::vector<RunId> runs = RunsOf(state, before, witness);
  std::ranges::reverse(runs);
  std::ranges::copy(HooksOn(state, before, witness), std::back_inserter(runs));
  for (const RunId& run : runs) AcceptEnd(state, witness, {run, {.lost = true}});
}

}  // namespace weft
