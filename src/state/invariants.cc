// The part of JobTable that says what must hold between any two events.
#include <algorithm>
#include <map>
#include <set>

#include "base/invariant.h"
#include "state/job_table.h"

namespace weft {
namespace {

void CheckAttemptNode(const Job& job, Slot slot) {
  const Attempt& attempt = *job.attempt;
  const AttemptNode& node = attempt.nodes[slot];
  const auto where = [&] { return absl::StrCat("job ", job.id.value(), ", slot ", slot, ": "); };
  const bool has_tasks = !node.steps.empty() || (slot == 0 && ScriptRuns(job));
  WEFT_INVARIANT(
      node.hook_runs == (node.phase == NodePhase::kProlog || node.phase == NodePhase::kEpilog),
      where(), "a hook runs exactly in the phases of the Prolog and the Epilog");
  WEFT_INVARIANT(!has_tasks || node.phase == NodePhase::kRunning, where(),
                 "tasks run only between the Prolog and the Epilog");
  const bool leaves = attempt.IsEnding() || attempt.HasDeparted(slot);
  WEFT_INVARIANT(node.IsInUse() || leaves, where(), "a job cleans up only a node that it leaves");
  WEFT_INVARIANT(!leaves || node.phase != NodePhase::kRunning || has_tasks, where(),
                 "a job cleans up a node that it leaves as soon as it has no tasks there");
  WEFT_INVARIANT(!node.IsUntouched() || node.extern_step == ExternStep::kNone, where(),
                 "nothing is started on a node before all are up");
  WEFT_INVARIANT(
      node.phase != NodePhase::kReleasing || node.extern_step == ExternStep::kProcess ||
          ((attempt.controller_epilog != ControllerEpilog::kNone || !attempt.IsEnding()) &&
           attempt.nodes.Count(NodePhase::kReleased) + 1 == attempt.nodes.size()),
      where(), "a node is given back as soon as it is clean");
  WEFT_INVARIANT(node.phase != NodePhase::kReleased || node.extern_step != ExternStep::kProcess,
                 where(), "a node is given back only when it is clean");
  for (const uint32_t step : node.steps)
    WEFT_INVARIANT(attempt.FindStep(step) != nullptr, where(), "step ", step, " has ended");
  for (const EndedPart& part : node.ended_parts)
    WEFT_INVARIANT(attempt.FindStep(part.step) != nullptr, where(), "step ", part.step,
                   " has ended");
}

// Whether the attempt has gone as far as its nodes allow, and no further.
bool PhaseFitsNodes(const Attempt& attempt) {
  const auto any = [&attempt](NodePhase phase) { return attempt.nodes.Count(phase) > 0; };
  const bool starting =
      any(NodePhase::kBooting) || any(NodePhase::kBooted) || any(NodePhase::kProlog);
  const bool in_use = starting || any(NodePhase::kRunning);
  const bool has_new_node = std::ranges::any_of(
      attempt.departures, [](const Departure& each) { return each.replaced_at != kNoTime; });
  switch (attempt.phase) {
    case Phase::kBooting:
      return any(NodePhase::kBooting) || attempt.controller_prolog_runs;
    case Phase::kProlog:
      return has_new_node ? starting
                          : any(NodePhase::kProlog) && attempt.script == ScriptState::kNotLaunched;
    case Phase::kRunning:
      return !starting && attempt.script == ScriptState::kRunning;
    case Phase::kSuspended:
      return has_new_node ||
             attempt.script == (starting ? ScriptState::kNotLaunched : ScriptState::kRunning);
    case Phase::kStopping:
      return in_use;
    case Phase::kEpilog:
      return !in_use && any(NodePhase::kEpilog);
    case Phase::kReleasing:
      return !in_use && !any(NodePhase::kEpilog) && any(NodePhase::kReleasing);
    case Phase::kEnded:
      break;
  }
  return false;
}

void CheckAttempt(const Job& job) {
  const Attempt& attempt = *job.attempt;
  const uint32_t id = job.id.value();
  WEFT_INVARIANT(job.state == StateIn(attempt.phase), "job ", id, " is ", StateName(job.state),
                 " in the phase ", PhaseName(attempt.phase));
  WEFT_INVARIANT(attempt.nodes.size() == attempt.allocation->nodes.size(), "job ", id,
                 " lacks a record for a node");
  WEFT_INVARIANT(PhaseFitsNodes(attempt), "the nodes of job ", id, " do not fit the phase ",
                 PhaseName(attempt.phase));
  WEFT_INVARIANT(!attempt.outcome || attempt.IsEnding(), "job ", id, " runs on after a stop");
  std::map<uint32_t, uint32_t> nodes_of_step;
  for (Slot slot = 0; slot < attempt.nodes.size(); ++slot) {
    CheckAttemptNode(job, slot);
    for (const uint32_t step : attempt.nodes[slot].steps) ++nodes_of_step[step];
  }
  for (const auto& step : attempt.steps) {
    const uint32_t nodes = nodes_of_step[step->id];
    WEFT_INVARIANT(nodes > 0 && nodes == attempt.nodes.CountRunning(step->id), "step ", step->id,
                   " of job ", id, " has tasks on ", nodes, " nodes");
  }
}

// The nodes that the job's own records say it holds.
std::set<NodeIndex> HeldNodes(const Snapshot& live, const Job& job) {
  std::set<NodeIndex> held;
  for (Slot slot = 0; slot < job.attempt->nodes.size(); ++slot) {
    const auto index = live.layout->FindNode(job.attempt->allocation->nodes[slot].node);
    if (!index || !job.attempt->Holds(slot)) continue;
    held.insert(*index);
    const NodeRecord& record = live.node(*index).record;
    const NodePhase phase = job.attempt->nodes[slot].phase;
    const bool awaits_boot = (live.node(*index).NeedsBoot() || record.IsRebooting()) &&
                             phase != NodePhase::kProlog && phase != NodePhase::kRunning;
    WEFT_INVARIANT(record.ShouldRespond() || awaits_boot, "job ", job.id.value(), " is on ",
                   record.name, ", which is not on");
    const auto is_listed = [&](const NodeJob& each) {
      return each.job == job.id && each.slot == slot;
    };
    WEFT_INVARIANT(std::ranges::count_if(live.node(*index).jobs, is_listed) == 1, "node ", *index,
                   " does not list job ", job.id.value(), " once");
  }
  return held;
}

}  // namespace

void JobTable::CheckInvariants() const {
  size_t jobs = 0;
  size_t timers = 0;
  size_t held_nodes = 0;
  std::map<JobId, std::pair<size_t, uint32_t>> arrays;  // Its records, and the started ones.
  live_.jobs.ForEach([&](const JobEntry& entry) {
    const Job& job = entry.job;
    const uint32_t id = job.id.value();
    const bool started = HoldsNodes(job.state);
    WEFT_INVARIANT(!started || !job.WaitsToResume(), "job ", id, " runs, and also waits to resume");
    ++jobs;
    timers += entry.wake == kNever ? 0 : 1;
    WEFT_INVARIANT(!HasEnded(job.state), "job ", id, " has ended, and is still in memory");
    WEFT_INVARIANT(id < next_job_id_, "the id ", id, " has not been given out");
    WEFT_INVARIANT(started == (job.attempt != nullptr) && started == (entry.charge != nullptr) &&
                       started == (entry.class_id == kNoClass),
                   "job ", id, " is neither clearly waiting nor clearly started");
    WEFT_INVARIANT(entry.wake == kNever || timers_.contains({entry.wake, job.id}), "job ", id,
                   " has no timer");
    if (job.IsArray()) {
      ++arrays[job.array_id].first;
      arrays[job.array_id].second += started ? 1 : 0;
    }
    if (!started) return;
    CheckAttempt(job);
    const std::set<NodeIndex> held = HeldNodes(live_, job);
    held_nodes += held.size();
    std::set<NodeIndex> claimed;
    for (const NodeClaim& claim : tables_.scheduler->ClaimOfRunning(job.id).nodes)
      claimed.insert(claim.node);
    WEFT_INVARIANT(held == claimed, "the resource plan has other nodes for job ", id);
  });
  WEFT_INVARIANT(jobs == by_name_.size() && timers == timers_.size(),
                 "an index of jobs has entries that are stale or missing");
  size_t listed = 0;
  live_.nodes.ForEach([&listed](const NodeEntry& node) { listed += node.jobs.size(); });
  WEFT_INVARIANT(listed == held_nodes, "a node lists a job that does not hold it");
  size_t known_arrays = 0;
  live_.arrays.ForEach([&known_arrays](const ArrayEntry&) { ++known_arrays; });
  WEFT_INVARIANT(known_arrays == arrays.size(), "an array without records is still in memory");
  for (const auto& [id, counts] : arrays) {
    const ArrayEntry* array = live_.arrays.Find(id.value());
    WEFT_INVARIANT(array != nullptr && std::pair(array->size(), array->started) == counts,
                   "the records of array ", id.value(), " are miscounted");
  }
}

}  // namespace weft
