#include "core/attempts/extern_steps.h"

#include "core/attempts/lifecycle.h"
#include "core/attempts/orders.h"
#include "core/jobs/mail.h"

namespace weft {
namespace {

IndexSet With(const IndexSet& set, const IndexSet& positions, bool present) {
  std::vector<uint32_t> all;
  const auto add = [&all](uint32_t position) { all.push_back(position); };
  set.Minus(positions).ForEach(add);
  if (present) positions.ForEach(add);
  return IndexSet::From(std::move(all));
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
  HasScript(job) ? SendToScript(state, job, note) : SendToAll(state, job, note);
  MailIdleGpus(state, job);
}

}  // namespace

void BeginKeepers(State& state, Job& job) {
  const NodeRules& rules = state.cluster().settings.node_rules;
  const bool everywhere = !rules.scratch.directory.empty() || rules.private_shm;
  const std::vector<NodeAllocation>& nodes = job.attempt->allocation->nodes;
  IndexSet positions;
  for (uint32_t position = 0; position < nodes.size(); ++position) {
    if (!everywhere && nodes[position].Gpus().empty()) continue;
    const AgentLink& agent =
        *state.live().node(*state.cluster().FindNode(nodes[position].node)).agent;
    if (everywhere || (agent.registration && !agent.registration->gpus.empty()))
      positions.Append(position);
  }
  if (positions.empty()) return;
  EditAttempt(job, [&positions](Attempt& attempt) { attempt.keepers = std::move(positions); });
  SendKeeperLaunch(state, job);
}

void StopKeepers(State& state, Job& job) {
  if (job.attempt->keepers.empty() || job.attempt->keepers_stopped) return;
  EditAttempt(job, [](Attempt& attempt) { attempt.keepers_stopped = true; });
  SendToKeepers(state, job, {.kind = OrderKind::kStop});
}

void EndKeepers(State& state, Job job, const IndexSet& positions, const StepResult& result) {
  const std::string node = job.attempt->allocation->nodes[positions.front()].node;
  EditAttempt(job, [&](Attempt& attempt) {
    attempt.keepers = attempt.keepers.Minus(positions);
    AddResult(attempt.steps_result,
              {.job_peak_memory_bytes = result.job_peak_memory_bytes, .gpus = result.gpus});
  });
  // The script may have failed for want of the keeper, and have been reported first.
  const bool undecided =
      job.state != JobState::kCompleting ||
      (job.attempt->outcome == JobState::kPending && !job.attempt->result.launch_error.empty());
  if (undecided && !result.launch_error.empty())
    return StopForNodeFault(state, std::move(job),
                            absl::StrCat("fault of ", node, ": ", result.launch_error));
  if (job.state != JobState::kCompleting)
    return StopJob(state, std::move(job), JobState::kNodeFail);
  if (job.attempt->script_ended) return FinishRun(state, job, job.attempt->result);
  state.Put(std::move(job));
}

void AcceptIdleAlert(State& state, AgentId agent, const IdleAlert& alert) {
  const Job* live = state.live().FindJob(alert.step_id.job);
  if (live == nullptr || live->state != JobState::kRunning ||
      live->restarts != alert.step_id.attempt)
    return;
  Job job = *live;
  const IdleGpuRule& rule = state.cluster().settings.node_rules.idle_gpu;
  const IndexSet own = Witness(agent).Among(state, job, job.attempt->keepers);
  const bool was_idle = !job.attempt->idle_nodes.empty();
  EditAttempt(job, [&](Attempt& attempt) {
    attempt.idle_nodes = With(attempt.idle_nodes, own, alert.idleness != Idleness::kBusy);
    attempt.overdue_nodes = With(attempt.overdue_nodes, own, alert.idleness == Idleness::kOverdue);
  });
  if (job.attempt->idle_nodes == live->attempt->idle_nodes &&
      job.attempt->overdue_nodes == live->attempt->overdue_nodes)
    return;
  if (!was_idle && !job.attempt->idle_nodes.empty() && rule.warn_after > Duration())
    WarnOfIdleGpus(state, job);
  bool overdue = rule.cancel_after > Duration() && !job.attempt->overdue_nodes.empty();
  for (uint32_t position = 0; position < job.attempt->allocation->nodes.size(); ++position)
    overdue &= job.attempt->overdue_nodes.Contains(position) ||
               job.attempt->allocation->nodes[position].Gpus().empty();
  if (!overdue) return state.Put(std::move(job));
  job.cancelled_by = Uid(0);
  EditAttempt(job, [](Attempt& attempt) { attempt.cause = "DUE TO IDLE GPUS"; });
  StopJob(state, std::move(job), JobState::kCancelled);
}

}  // namespace weft
