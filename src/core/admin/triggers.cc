#include "core/admin/triggers.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "core/nodes/node_control.h"

namespace weft {
namespace {

bool IsOfNodes(const Trigger& trigger) {
  return trigger.event <= TriggerEvent::kNodeResumed || trigger.event == TriggerEvent::kNodeFailed;
}

// The controllers that are in the event's state. A name has the epoch after it where each new term
// as leader is an event: for taking the lead, and for a controller that no other one sees restart.
std::vector<std::string> MatchingControllers(const std::vector<ControllerSighting>& controllers,
                                             TriggerEvent event) {
  using enum TriggerEvent;
  const bool wants_primary = event <= kPrimaryLeads;
  const bool wants_failure = event == kPrimaryFailed || event == kBackupFailed;
  const bool wants_leader = event == kPrimaryLeads || event == kBackupLeads;
  std::vector<std::string> names;
  for (const ControllerSighting& each : controllers) {
    if ((&each == controllers.data()) != wants_primary || each.is_up == wants_failure ||
        (wants_leader && each.epoch == 0))
      continue;
    const bool is_alone = controllers.size() == 1;
    names.push_back(wants_leader || is_alone ? absl::StrCat(each.name, "@", each.epoch)
                                             : each.name);
  }
  return names;
}

bool IsInEventState(const NodeEntry& node, const Trigger& trigger, Time now) {
  const NodeRecord& record = node.record;
  switch (trigger.event) {
    case TriggerEvent::kNodeDown:
      return record.down.has_value();
    case TriggerEvent::kNodeDrained:
      return record.drain && node.jobs.empty();
    case TriggerEvent::kNodeDraining:
      return record.drain && !node.jobs.empty();
    case TriggerEvent::kNodeFailed:
      return record.IsSetToFail();
    case TriggerEvent::kNodeIdle:
      return record.InService() && node.jobs.empty() && node.idle_since + trigger.offset <= now;
    case TriggerEvent::kNodeUp:
      return !record.down;
    default:
      return record.InService();
  }
}

// The watched nodes that are in the event's state, as a folded list.
std::string MatchingNodes(const State& state, const Trigger& trigger) {
  const Cluster& cluster = state.cluster();
  const Job* job = state.live().FindJob(trigger.job);
  const std::string watched =
      trigger.job == kNoJob            ? (trigger.nodes.empty() ? "ALL" : trigger.nodes)
      : job != nullptr && job->attempt ? job->attempt->allocation->HostList()
                                       : "";
  std::vector<NodeIndex> nodes = KnownNodes(cluster, watched);
  std::erase_if(nodes, [&](NodeIndex index) {
    return !IsInEventState(state.live().node(index), trigger, state.now());
  });
  return cluster.HostList(nodes);
}

std::vector<std::string> NamesIn(Text list) {
  return ExpandHostList(list).value_or(std::vector<std::string>());
}

void Fire(Trigger& trigger, std::string argument, Time due) {
  trigger.argument = std::move(argument);
  if (trigger.due == kNoTime) trigger.due = due;
}

void TestNodes(const State& state, Trigger& trigger) {
  std::string matching = MatchingNodes(state, trigger);
  if (matching == trigger.matched) return;
  const std::vector<std::string> old = NamesIn(trigger.matched);
  const std::set<std::string> known(old.begin(), old.end());
  std::vector<std::string> names = NamesIn(matching);
  trigger.matched = std::move(matching);
  std::erase_if(names, [&known](const std::string& name) { return known.contains(name); });
  if (names.empty()) return;
  const Time due =
      state.now() + (trigger.event == TriggerEvent::kNodeIdle ? Duration() : trigger.offset);
  if (trigger.job != kNoJob) return Fire(trigger, absl::StrCat(trigger.job.value()), due);
  std::ranges::copy(NamesIn(trigger.argument), std::back_inserter(names));
  std::ranges::sort(names, HostLess);
  names.erase(std::ranges::unique(names).begin(), names.end());
  Fire(trigger, FoldHostList(names), due);
}

// Returns whether the trigger stays.
bool TestTrigger(State& state, Trigger& trigger) {
  const Time now = state.now();
  const bool job_is_gone = trigger.job != kNoJob && !state.live().AnyNamed({.id = trigger.job});
  if (IsOfNodes(trigger)) TestNodes(state, trigger);
  if (trigger.event == TriggerEvent::kJobEnd && job_is_gone)
    Fire(trigger, absl::StrCat(trigger.job.value()), now + trigger.offset);
  if (const Job* job =
          trigger.event == TriggerEvent::kJobTime ? state.live().FindJob(trigger.job) : nullptr;
      job != nullptr && DisplayState(*job) == JobState::kRunning &&
      job->LimitTime(now) + trigger.offset <= now)
    Fire(trigger, absl::StrCat(trigger.job.value()), now);
  if (trigger.due == kNoTime) return !job_is_gone;
  if (trigger.due > now) return true;
  const Text cause = trigger.event == TriggerEvent::kReconfiguration ? "the reconfiguration"
                     : trigger.argument.empty()
                         ? kTriggerEventNames.at(static_cast<size_t>(trigger.event))
                         : trigger.argument;
  ProgramRun run{
      absl::StrCat("trigger ", trigger.id, trigger.job == kNoJob ? " for " : " for job ", cause),
      HookOfCommand(trigger.program)};
  if (!trigger.argument.empty()) run.hook.arguments.push_back(std::exchange(trigger.argument, ""));
  state.batch().Run(std::move(run));
  trigger.due = kNoTime;
  return trigger.permanent;
}

absl::Status CheckTrigger(const State& state, const Trigger& trigger) {
  if (trigger.event > TriggerEvent::kDatabaseResumed)
    return Invalid("Invalid request: unknown event");
  if (trigger.event >= TriggerEvent::kPrimaryFailed &&
      (trigger.job != kNoJob || !trigger.nodes.empty()))
    return Invalid("Invalid request: an event of a controller has no job and no nodes");
  if (trigger.program.size() > kMaxTextBytes || trigger.nodes.size() > kMaxListBytes)
    return Invalid("Invalid request: a trigger's program may have ", kMaxTextBytes,
                   " bytes, and its nodes ", kMaxListBytes);
  if (!trigger.program.starts_with('/'))
    return Invalid("Invalid request: the program ", Quoted(trigger.program),
                   " is not an absolute path");
  if (std::chrono::abs(trigger.offset) > kUnlimited ||
      (trigger.offset < Duration() && trigger.event != TriggerEvent::kJobTime))
    return Invalid("Invalid request: the offset is too large, or is negative without --time");
  const bool needs_job =
      trigger.event == TriggerEvent::kJobEnd || trigger.event == TriggerEvent::kJobTime;
  if ((needs_job || trigger.job != kNoJob) && !state.live().AnyNamed({.id = trigger.job}))
    return Invalid("Invalid job id specified: no job ", trigger.job.value(), " waits or runs");
  if (trigger.job != kNoJob && (trigger.permanent || !trigger.nodes.empty()))
    return Invalid("Invalid request: a job's trigger cannot be permanent, or name nodes");
  return WithContext("Invalid node name specified",
                     state.cluster().ResolveNodes(trigger.nodes).status());
}

}  // namespace

absl::Status SetTrigger(State& state, const Caller& caller, Trigger trigger,
                        const std::vector<ControllerSighting>& controllers) {
  constexpr int64_t kMostTriggers = 1000;
  constexpr int64_t kMostOfNodes = 16;  // Each of these looks at all its nodes every second.
  WEFT_RETURN_IF_ERROR(CheckTrigger(state, trigger));
  Triggers triggers = *state.live().triggers;
  if (std::ssize(triggers.all) >= kMostTriggers ||
      (IsOfNodes(trigger) && std::ranges::count_if(triggers.all, IsOfNodes) >= kMostOfNodes))
    return Refused("Resource temporarily unavailable: a cluster may have ", kMostTriggers,
                   " triggers, of which ", kMostOfNodes, " may watch nodes");
  trigger.id = ++triggers.last_id;
  trigger.uid = caller.owner.uid;
  trigger.user = caller.owner.user;
  trigger.matched = IsOfNodes(trigger) && trigger.event != TriggerEvent::kNodeIdle
                        ? MatchingNodes(state, trigger)
                        : "";
  if (IsOfControllers(trigger.event))
    trigger.matched = absl::StrJoin(MatchingControllers(controllers, trigger.event), ",");
  trigger.due = kNoTime;
  trigger.argument.clear();
  triggers.all.push_back(std::move(trigger));
  state.SetTriggers(std::move(triggers));
  return absl::OkStatus();
}

absl::Status ClearTriggers(State& state, const TriggerFilter& filter) {
  if (filter.id == 0 && filter.job == kNoJob && filter.user.empty())
    return Invalid("Invalid request: name the triggers by id, job or user");
  Triggers triggers = *state.live().triggers;
  if (std::erase_if(triggers.all,
                    [&filter](const Trigger& each) { return filter.Matches(each); }) == 0)
    return Invalid("No such process: no trigger matches");
  state.SetTriggers(std::move(triggers));
  return absl::OkStatus();
}

void NoteReconfiguration(State& state) {
  Triggers triggers = *state.live().triggers;
  for (Trigger& each : triggers.all) {
    if (each.event == TriggerEvent::kReconfiguration) Fire(each, "", state.now() + each.offset);
  }
  if (triggers.all != state.live().triggers->all) state.SetTriggers(std::move(triggers));
}

void NoteControllers(State& state, const std::vector<ControllerSighting>& controllers) {
  Triggers triggers = *state.live().triggers;
  for (Trigger& each : triggers.all) {
    if (!IsOfControllers(each.event)) continue;
    const std::vector<std::string> before = SplitList(each.matched);
    const std::vector<std::string> matching = MatchingControllers(controllers, each.event);
    const auto is_new = [&before](const std::string& name) {
      return std::ranges::count(before, name) == 0;
    };
    if (std::ranges::any_of(matching, is_new)) Fire(each, "", state.now() + each.offset);
    each.matched = absl::StrJoin(matching, ",");
  }
  if (triggers.all != state.live().triggers->all) state.SetTriggers(std::move(triggers));
}

void TestTriggers(State& state) {
  Triggers kept{state.live().triggers->last_id};
  for (Trigger trigger : state.live().triggers->all) {
    if (TestTrigger(state, trigger)) kept.all.push_back(std::move(trigger));
  }
  if (kept.all != state.live().triggers->all) state.SetTriggers(std::move(kept));
}

}  // namespace weft
