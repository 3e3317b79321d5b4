#include "core/attempts/repeat_orders.h"

#include <algorithm>

#include "core/attempts/hooks.h"
#include "core/attempts/launches.h"
#include "core/attempts/orders.h"
#include "core/attempts/reports.h"

namespace weft {
namespace {

bool IsToStop(const Attempt& attempt, const StepId& id, const std::vector<Slot>& slots) {
  if (id.kind == StepKind::kExtern)
    return std::ranges::none_of(slots, [&](Slot slot) { return attempt.nodes[slot].IsInUse(); });
  return attempt.IsEnding() || (id.kind == StepKind::kSrun &&
                                attempt.FindStep(id.number)->state == JobState::kCompleting);
}

void Relaunch(State& state, const Job& job, const StepId& id, AgentId agent,
              const std::vector<Slot>& slots) {
  if (id.IsHook()) return JobHooks(state, job).Send(id.kind, id.number);
  if (id.kind == StepKind::kExtern) return SendExternLaunch(state, job, agent, slots);
  if (id.kind == StepKind::kBatch) return SendLaunch(state, job);
  SendStepLaunch(state, job, *job.attempt->FindStep(id.number), agent);
}

}  // namespace

void RepeatOrders(State& state, JobId id, AgentId agent, std::set<StepId>& known) {
  const Job job = *state.live().FindJob(id);
  const Attempt& attempt = *job.attempt;
  const std::vector<Slot> slots = SlotsOf(state, job, agent);
  const bool extern_is_bare = std::ranges::none_of(
      slots, [&](Slot slot) { return attempt.nodes[slot].extern_step == ExternStep::kProcess; });
  std::vector<Report> never_began;
  for (const StepId& step_id : UnreportedSteps(job, slots)) {
    const bool launched = known.erase(step_id) > 0;
    // A hook can safely be run again, and takes no other order while it is awaited.
    if (step_id.IsHook()) {
      if (!launched) Relaunch(state, job, step_id, agent, slots);
      continue;
    }
    const bool stopping = IsToStop(attempt, step_id, slots);
    // A bare extern step is only a cgroup, which can safely be made again.
    const bool is_bare = step_id.kind == StepKind::kExtern && extern_is_bare;
    if (!launched && !is_bare && (stopping || attempt.from_backup)) {
      never_began.push_back({step_id, {.stopped = stopping, .lost = !stopping}});
      continue;
    }
    if (!launched) Relaunch(state, job, step_id, agent, slots);
    if (!stopping && attempt.suspend_time == kNoTime) continue;
    Order order = StopOrder(state, job);
    if (!stopping)
      order.kind = attempt.phase == Phase::kSuspended ? OrderKind::kSuspend : OrderKind::kResume;
    order.step_id = step_id;
    state.batch().Send(agent, std::move(order));
  }
  std::ranges::reverse(never_began);  // The order in which they would have ended.
  for (const Report& report : never_began) AcceptEnd(state, slots, report);
}

}  // namespace weft
