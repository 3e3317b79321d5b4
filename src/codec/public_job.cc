// Jobs, attempts and steps as the public API shows them. Those messages have flags where the model
// has phases, so this conversion is written by hand.
#include <utility>

#include "codec/job.h"

namespace weft {
namespace {

constexpr Text kIdleGpusCause = "DUE TO IDLE GPUS";

template <typename Test>
std::string SlotsWhere(const AttemptNodes& nodes, Test test) {
  IndexSet slots;
  for (Slot slot = 0; slot < nodes.size(); ++slot) {
    if (test(nodes[slot])) slots.Append(slot);
  }
  return slots.ToCompact();
}

void EncodeHeader(const AttemptHeader& from, v1::Run& to) {
  WEFT_ENCODE_FIELDS((phase, script, stop_cause, controller_prolog_runs, controller_epilog),
                     allocation, start_time, priority, cutoff, lease, from_backup, result, steps,
                     last_step_id, numbered_steps, steps_result, outcome, suspend_time, suspended,
                     exempt_until, preempted_by, preempt_time, requeue_on_preemption, warned,
                     mailed_percent, departures, failed_node, is_stopped, was_backfilled,
                     resume_lease, is_interrupted);
  to.set_configuring(from.phase == Phase::kBooting);
  to.set_script_ended(from.script == ScriptState::kEnded);
  to.set_abandoned(from.stop_cause == StopCause::kInactiveClient);
  if (from.stop_cause == StopCause::kIdleGpus) to.set_cause(std::string(kIdleGpusCause));
}

void EncodeNodes(const AttemptNodes& nodes, v1::Run& to) {
  const auto in_phase = [&nodes](NodePhase phase) {
    return SlotsWhere(nodes, [phase](const AttemptNode& node) { return node.phase == phase; });
  };
  to.set_prologs(in_phase(NodePhase::kProlog));
  to.set_epilogs(in_phase(NodePhase::kEpilog));
  to.set_released_nodes(in_phase(NodePhase::kReleased));
  to.set_keepers(SlotsWhere(
      nodes, [](const AttemptNode& node) { return node.extern_step == ExternStep::kProcess; }));
  to.set_idle_nodes(SlotsWhere(nodes, [](const AttemptNode& node) {
    return node.gpu_activity == GpuActivity::kIdle || node.gpu_activity == GpuActivity::kOverdue;
  }));
  to.set_overdue_nodes(SlotsWhere(
      nodes, [](const AttemptNode& node) { return node.gpu_activity == GpuActivity::kOverdue; }));
}

void EncodeStepProgress(const AttemptNodes& nodes, v1::Step& step) {
  auto result = Decode<StepResult>(step.result());
  for (v1::StepNode& part : *step.mutable_nodes()) {
    const AttemptNode& node = nodes[part.position()];
    part.set_done(!node.RunsStep(step.id()));
    for (const EndedPart& ended : node.ended_parts) {
      if (ended.step == step.id()) AddResult(result, ended.result);
    }
  }
  *step.mutable_result() = Encode(result);
}

bool IsCleaningUp(const v1::Run& run) { return run.epilogs_begun() || run.keepers_stopped(); }

Phase PhaseOf(const v1::Run& run, JobState state) {
  if (HasEnded(state)) return Phase::kEnded;
  if (state == JobState::kSuspended) return Phase::kSuspended;
  if (run.configuring()) return Phase::kBooting;
  if (state != JobState::kCompleting)
    return run.prologs().empty() ? Phase::kRunning : Phase::kProlog;
  if (!IsCleaningUp(run)) return Phase::kStopping;
  return run.epilogs().empty() ? Phase::kReleasing : Phase::kEpilog;
}

std::vector<AttemptNode> DecodeNodes(const v1::Run& run, const Allocation& allocation) {
  std::vector<AttemptNode> nodes(allocation.nodes.size());
  const auto for_each = [&nodes](const std::string& slots, auto edit) {
    if (slots.empty()) return;
    IndexSet::Parse(slots).value_or(IndexSet()).ForEach([&](Slot slot) {
      if (slot < nodes.size()) edit(nodes[slot]);
    });
  };
  for (Slot slot = 0; slot < nodes.size(); ++slot) {
    nodes[slot].phase = IsCleaningUp(run) ? NodePhase::kReleased : NodePhase::kRunning;
    if (!allocation.nodes[slot].Gpus().empty()) nodes[slot].gpu_activity = GpuActivity::kBusy;
  }
  for_each(run.keepers(), [](AttemptNode& node) {
    node.extern_step = ExternStep::kProcess;
    if (node.phase == NodePhase::kReleased) node.phase = NodePhase::kReleasing;
  });
  for_each(run.prologs(), [](AttemptNode& node) { node.phase = NodePhase::kProlog; });
  for_each(run.epilogs(), [](AttemptNode& node) { node.phase = NodePhase::kEpilog; });
  for_each(run.released_nodes(), [](AttemptNode& node) { node.phase = NodePhase::kReleased; });
  for_each(run.idle_nodes(), [](AttemptNode& node) { node.gpu_activity = GpuActivity::kIdle; });
  for_each(run.overdue_nodes(),
           [](AttemptNode& node) { node.gpu_activity = GpuActivity::kOverdue; });
  for (AttemptNode& node : nodes)
    node.hook_runs = node.phase == NodePhase::kProlog || node.phase == NodePhase::kEpilog;
  for (const v1::Step& step : run.steps()) {
    for (const v1::StepNode& part : step.nodes()) {
      if (!part.done() && part.position() < nodes.size())
        nodes[part.position()].steps.push_back(step.id());
    }
  }
  return nodes;
}

}  // namespace

void Wire<Step>::Encode(const Step& from, Message& to) {
  WEFT_ENCODE_FIELDS((), id, label, name, idempotency_key, nodes, cpus_per_task, ids_per_task,
                     gpus_per_task, overlap, holds_gpus, time_limit, state, start_time, result,
                     submit_line, layout, container, auto_resume, resume_lease, restarts, ports,
                     gpu_mix, cancelled_by);
  for (v1::StepNode& node : *to.mutable_nodes()) node.set_done(HasEnded(from.state));
}

void Wire<Step>::Decode(const Message& from, Step& to) {
  WEFT_DECODE_FIELDS((), id, label, name, idempotency_key, nodes, cpus_per_task, ids_per_task,
                     gpus_per_task, overlap, holds_gpus, time_limit, state, start_time, result,
                     submit_line, layout, container, auto_resume, resume_lease, restarts, ports,
                     gpu_mix, cancelled_by);
}

void EncodeAttempt(const Attempt& from, v1::Run& to) {
  EncodeHeader(from, to);
  if (from.nodes.size() == 0) return;
  EncodeNodes(from.nodes, to);
  for (v1::Step& step : *to.mutable_steps()) EncodeStepProgress(from.nodes, step);
  const bool cleans_up = from.phase == Phase::kEpilog || from.phase == Phase::kReleasing;
  to.set_epilogs_begun(cleans_up);
  to.set_keepers_stopped(cleans_up);
}

Attempt DecodeAttempt(const v1::Run& from, const Job& job) {
  Attempt attempt;
  AttemptHeader& to = attempt;
  WEFT_DECODE_FIELDS(
      (phase, script, stop_cause, outcome, controller_prolog_runs, controller_epilog), allocation,
      start_time, priority, cutoff, lease, from_backup, result, steps, last_step_id, numbered_steps,
      steps_result, suspend_time, suspended, exempt_until, preempted_by, preempt_time,
      requeue_on_preemption, warned, mailed_percent, departures, failed_node, is_stopped,
      was_backfilled, resume_lease, is_interrupted);
  to.phase = PhaseOf(from, job.state);
  to.script = from.script_ended()      ? ScriptState::kEnded
              : from.prologs().empty() ? ScriptState::kRunning
                                       : ScriptState::kNotLaunched;
  if (from.outcome() != v1::JOB_STATE_PENDING) codec::Get(from.outcome(), to.outcome);
  if (from.abandoned()) to.stop_cause = StopCause::kInactiveClient;
  if (from.cause() == kIdleGpusCause) to.stop_cause = StopCause::kIdleGpus;
  if (to.phase == Phase::kEnded || !to.allocation) return attempt;
  for (AttemptNode& node : DecodeNodes(from, *to.allocation))
    attempt.nodes.Set(attempt.nodes.size(), std::move(node));
  return attempt;
}

// A member of Job that clients are not to see goes into the first list, beside `attempt`.
#define WEFT_PUBLIC_JOB_FIELDS                                                                 \
  (attempt, is_in_purged_usage), id, array_id, array_tasks, array_throttle, spec, request,     \
      requested, time_limit, state, hold, nice, fixed_priority, dependencies, submit_time,     \
      begin_time, end_time, restarts, quick_restarts, cancelled_by, accrue_time, special_exit, \
      recovery

void Wire<Job>::Encode(const Job& from, Message& to) {
  WEFT_ENCODE_FIELDS(WEFT_PUBLIC_JOB_FIELDS);
  if (from.attempt) EncodeAttempt(*from.attempt, *to.mutable_run());
}

void Wire<Job>::Decode(const Message& from, Job& to) {
  WEFT_DECODE_FIELDS(WEFT_PUBLIC_JOB_FIELDS);
  if (from.has_run()) to.attempt = std::make_shared<const Attempt>(DecodeAttempt(from.run(), to));
}

}  // namespace weft
