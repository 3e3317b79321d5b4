#include "core/attempts/idle_gpus.h"

#include "core/attempts/lifecycle.h"
#include "core/attempts/orders.h"
#include "core/jobs/mail.h"

namespace weft {
namespace {

GpuActivity ActivityOf(Idleness idleness) {
  if (idleness == Idleness::kBusy) return GpuActivity::kBusy;
  return idleness == Idleness::kOverdue ? GpuActivity::kOverdue : GpuActivity::kIdle;
}

bool AnyIdle(const Attempt& attempt) {
  return attempt.nodes.Count(GpuActivity::kIdle) + attempt.nodes.Count(GpuActivity::kOverdue) > 0;
}

bool AllOverdue(const Attempt& attempt) {
  return attempt.nodes.Count(GpuActivity::kOverdue) > 0 &&
         attempt.nodes.Count(GpuActivity::kBusy) + attempt.nodes.Count(GpuActivity::kIdle) == 0;
}

void WarnOfIdleGpus(State& state, Job& job) {
  const IdleGpuRule& rule = state.cluster().settings.node_rules.idle_gpu;
  constexpr Text kStart = "the job's GPUs have been under ";
  const std::string rest =
      absl::StrCat(rule.percent, "% busy for ", FormatCompact(rule.warn_after),
                   rule.cancel_after == Duration()
                       ? ""
                       : "; after " + FormatCompact(rule.cancel_after) + " it is cancelled");
  ReplaceWarning(job, kStart, rest);
  const Order note{.kind = OrderKind::kNote, .cause = absl::StrCat("warning: ", kStart, rest)};
  ScriptRuns(job) ? SendToScript(state, job, note) : SendToScriptAndSteps(state, job, note);
  MailIdleGpus(state, job);
}

}  // namespace

void AcceptIdleAlert(State& state, AgentId agent, const IdleAlert& alert) {
  const Job* live = state.live().FindJob(alert.step_id.job);
  if (live == nullptr || live->state != JobState::kRunning ||
      live->restarts != alert.step_id.attempt)
    return;
  Job job = *live;
  const bool was_idle = AnyIdle(*job.attempt);
  const GpuActivity activity = ActivityOf(alert.idleness);
  bool changed = false;
  EditAttempt(job, [&](Attempt& attempt) {
    for (const Slot slot : SlotsOf(state, *live, agent)) {
      AttemptNode node = attempt.nodes[slot];
      if (node.gpu_activity == GpuActivity::kNoGpus || node.gpu_activity == activity) continue;
      node.gpu_activity = activity;
      attempt.nodes.Set(slot, std::move(node));
      changed = true;
    }
  });
  if (!changed) return;
  const IdleGpuRule& rule = state.cluster().settings.node_rules.idle_gpu;
  if (!was_idle && AnyIdle(*job.attempt) && rule.warn_after > Duration())
    WarnOfIdleGpus(state, job);
  if (rule.cancel_after == Duration() || !AllOverdue(*job.attempt))
    return state.jobs().Put(std::move(job));
  job.cancelled_by = Uid(0);
  StopJob(state, std::move(job), JobState::kCancelled, StopCause::kIdleGpus);
}

}  // namespace weft
