#include "core/attempts/preemption.h"

#include <algorithm>

#include "base/signal_names.h"
#include "core/attempts/lifecycle.h"

namespace weft {
namespace {

// Asks the job's steps to end. The script runs on, so that it can save their work.
void Warn(State& state, Job& job) {
  const WarningSignal& signal = job.spec->warning_signal;
  if (signal.number != 0 &&
      (signal.on_preemption || state.cluster().settings.preemption.send_user_signal))
    return SendWarning(state, job);
  if (job.attempt->steps.empty() || job.attempt->cutoff <= state.now()) return;
  for (const Text name : {"CONT", "TERM"})
    SignalJob(state, job, ParseSignal(name).value_or(0), SignalScope::kSteps);
}

bool CoresAreFree(const Snapshot& live, const Job& job) {
  return std::ranges::all_of(job.attempt->allocation->nodes, [&](const NodeAllocation& held) {
    const auto index = live.cluster().FindNode(held.node);
    return !index || std::ranges::none_of(live.node(*index).jobs, [&](const NodeJob& running) {
      const Job& other = *live.FindJob(running.job);
      const NodeAllocation& theirs = other.attempt->allocation->nodes[running.slot];
      const bool share =
          held.shared && theirs.shared &&
          other.attempt->allocation->partition == job.attempt->allocation->partition &&
          other.spec->qos == job.spec->qos;
      return other.state != JobState::kSuspended && !share &&
             !theirs.cpus.Intersect(held.cpus).empty();
    });
  });
}

}  // namespace

void Preempt(State& state, JobId victim, JobId by, const Preemptibility& rules) {
  Job job = *state.live().FindJob(victim);
  EditAttempt(job, [by](Attempt& attempt) { attempt.preempted_by = by; });
  if (rules.mode == PreemptMode::kSuspend)
    return job.state == JobState::kSuspended ? void() : SetSuspended(state, std::move(job), true);

  const Time end =
      std::min(state.now() + (job.state == JobState::kRunning ? rules.grace_time : Duration()),
               job.DueTime(state.now()));
  EditAttempt(job, [&](Attempt& attempt) {
    attempt.preempt_time = state.now();
    attempt.cutoff = end;
    attempt.requeue_on_preemption = rules.mode == PreemptMode::kRequeue;
  });
  Warn(state, job);
  if (end <= state.now()) return StopJob(state, std::move(job), JobState::kPreempted);
  state.jobs().Put(std::move(job));
}

void ResumeYielded(State& state) {
  std::vector<JobId> ids(state.jobs().yielded().begin(), state.jobs().yielded().end());
  // Jobs that may themselves have preempted others are resumed first.
  std::ranges::stable_sort(ids, {}, [&state](JobId id) {
    const EffectiveLimits& effective = *state.live().jobs.Find(id.value())->charge->effective;
    return std::pair(effective.preemptibility.depth, -int64_t{effective.tier});
  });
  for (const JobId id : ids) {
    const Job& job = *state.live().FindJob(id);
    if (CoresAreFree(state.live(), job)) SetSuspended(state, job, false);
  }
}

}  // namespace weft
