#include "core/nodes/power_saving.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/attempts/booting.h"
#include "core/nodes/node_control.h"
#include "core/nodes/node_events.h"
#include "sched/placement/reservation_windows.h"

namespace weft {
namespace {

void SetPower(State& state, NodeIndex index, PowerState power) {
  NodeRecord record = state.live().node(index).record;
  record.power = power;
  record.power_since = state.now();
  // A request for the other direction is kept for afterwards.
  const bool is_up = power == PowerState::kOn || power == PowerState::kPoweringUp;
  if (record.power_request == (is_up ? PowerRequest::kUp : PowerRequest::kDown) ||
      !state.cluster().settings.power.IsOn())
    record.power_request = PowerRequest::kNone;
  // The node's next boot does what the reboot would have done.
  if (power == PowerState::kPoweringDown) record.reboot.reset();
  state.nodes().SetRecord(index, std::move(record));
}

// Keeps the longest time that any of a node's partitions sets.
void KeepLonger(std::optional<Duration>& kept, const std::optional<Duration>& other) {
  kept = std::max(kept, other);
}

}  // namespace

// One look at all nodes.
class PowerSaving::Round {
 public:
  Round(PowerSaving& saving, State& state)
      : saving_(saving), state_(state), settings_(state.cluster().settings.power) {
    for (const auto& [id, planned] : state.plan()->starts) {
      for (const NodeClaim& claim : planned.claim.nodes) {
        Time& first = planned_.try_emplace(claim.node, kNever).first->second;
        first = std::min(first, planned.start);
      }
    }
    FindKeptNodes();
  }

  void Run() {
    for (NodeIndex index = 0; index < state_.cluster().nodes.size(); ++index) {
      if (Entry(index).record.power == PowerState::kOn) TendOn(index);
      if (Entry(index).record.power == PowerState::kPoweringDown) TendPoweringDown(index);
      if (Entry(index).record.power == PowerState::kOff) TendOff(index);
      if (Entry(index).record.power == PowerState::kPoweringUp) TendPoweringUp(index);
    }
    RunProgram("SuspendProgram", settings_.suspend_program, suspended_);
    RunProgram("ResumeProgram", settings_.resume_program, resumed_);
    RunProgram("ResumeFailProgram", settings_.resume_fail_program, failed_);
  }

 private:
  const NodeEntry& Entry(NodeIndex index) const { return state_.live().node(index); }
  bool Keeps(Text state) const { return std::ranges::count(settings_.kept_states, state) > 0; }

  // Otherwise requests an upkeep for that time.
  bool IsDue(Time time) {
    if (time > state_.now()) state_.nodes().RequestUpkeep(time);
    return time <= state_.now();
  }

  Time PlannedStartOn(NodeIndex index) const {
    const auto found = planned_.find(index);
    return found == planned_.end() ? kNever : found->second;
  }

  void FindKeptNodes() {
    const Cluster& cluster = state_.cluster();
    kept_.resize(cluster.nodes.size());
    for (const KeptNodes& item : settings_.kept_nodes) {
      uint32_t idle = 0;
      for (const NodeIndex index : KnownNodes(cluster, item.nodes)) {
        const NodeEntry& node = Entry(index);
        const bool is_ready = node.jobs.empty() && node.IsUp() && node.record.InService();
        if (item.count == 0 || (is_ready && ++idle <= item.count)) kept_[index] = true;
      }
    }
    for (const std::string& name : settings_.kept_partitions) {
      const Partition* partition = cluster.FindPartition(name);
      if (partition == nullptr) continue;
      for (const NodeIndex index : partition->nodes) kept_[index] = true;
    }
    for (const Reservation& each : *state_.live().reservations) {
      if (!Keeps(each.maintenance ? "MAINTENANCE" : "RESERVED") || !IsDue(each.start) ||
          IsDue(each.end))
        continue;
      for (const NodeIndex index : NodesOf(cluster, each)) kept_[index] = true;
    }
  }

  bool IsKept(NodeIndex index) const {
    const NodeEntry& entry = Entry(index);
    const Node& node = state_.cluster().nodes[index];
    return kept_[index] || entry.record.reboot || (entry.record.down && Keeps("DOWN")) ||
           (entry.record.drain && Keeps("DRAIN")) || (!entry.agent && Keeps("NOT_RESPONDING")) ||
           (node.is_cloud && Keeps("CLOUD")) || (node.is_dynamic && Keeps("DYNAMIC_NORM"));
  }

  // Whether a planned start would have the node woken again as soon as it is off.
  bool IsWantedSoon(NodeIndex index) {
    const Time start = PlannedStartOn(index);
    const Duration cycle =
        saving_.rules_[index].suspend_timeout + saving_.LeadOf(state_.live(), index);
    if (start == kNever || (start - cycle > state_.now() && !Keeps("PLANNED"))) return false;
    constexpr Duration kLookAgain(10);  // The plan may change.
    state_.nodes().RequestUpkeep(state_.now() + kLookAgain);
    return true;
  }

  void TendOn(NodeIndex index) {
    const NodeEntry& node = Entry(index);
    if (!node.jobs.empty()) return;
    // A cloud node that has never been on does not exist yet.
    if (state_.cluster().nodes[index].is_cloud && node.record.power_since == kNoTime &&
        (node.agent ? node.agent->ServesAllNodes() : node.record.boot_id.empty()))
      return SetPower(state_, index, PowerState::kOff);
    const Duration idle_time = saving_.rules_[index].suspend_time;
    if (node.record.power_request != PowerRequest::kDown &&
        (idle_time >= kUnlimited || IsKept(index) || !IsDue(node.idle_since + idle_time) ||
         IsWantedSoon(index)))
      return;
    if (!saving_.suspensions_.Take(state_, settings_.suspend_rate)) return;
    SetPower(state_, index, PowerState::kPoweringDown);
    suspended_.push_back(index);
  }

  void TendPoweringDown(NodeIndex index) {
    if (!IsDue(Entry(index).record.power_since + saving_.rules_[index].suspend_timeout)) return;
    SetPower(state_, index, PowerState::kOff);
  }

  void TendOff(NodeIndex index) {
    // A drain that was only to empty the node for its powering down has done its work.
    for (const NodeActor actor : {NodeActor::kPowerSaving, NodeActor::kReboot}) {
      if (!Entry(index).record.down && Entry(index).record.IsSetBy(actor))
        ApplyNodeEvent(state_, index, NodeEvent::kWithdraw, {actor});
    }
    const NodeEntry& node = Entry(index);
    const Time start = PlannedStartOn(index);
    const auto waits = [this](const NodeJob& each) {
      return !state_.live().FindJob(each.job)->attempt->IsEnding();
    };
    const bool is_wanted = std::ranges::any_of(node.jobs, waits) ||
                           node.record.power_request == PowerRequest::kUp ||
                           (start < kNever && node.record.InService() &&
                            IsDue(start - saving_.LeadOf(state_.live(), index)));
    if (!is_wanted || !saving_.resumptions_.Take(state_, settings_.resume_rate)) return;
    SetPower(state_, index, PowerState::kPoweringUp);
    resumed_.push_back(index);
  }

  void TendPoweringUp(NodeIndex index) {
    constexpr Text kReason = "ResumeTimeout reached";
    // A controller that has just started gives the agent time to connect.
    const NodeEntry& node = Entry(index);
    if (!IsDue(std::max(node.record.power_since, node.unresponsive_since) +
               saving_.rules_[index].resume_timeout))
      return;
    // SuspendProgram has evidently not turned this machine off.
    if (node.agent && !node.agent->ServesAllNodes()) {
      SetPower(state_, index, PowerState::kOn);
      return AdvanceBootingJobs(state_, index);
    }
    SetPower(state_, index, PowerState::kOff);
    ApplyNodeEvent(
        state_, index, NodeEvent::kSetDown,
        {.actor = NodeActor::kPowerSaving, .reason = std::string(kReason), .user = "weftctld"});
    StopBootingJobs(state_, index, std::string(kReason));
    failed_.push_back(index);
  }

  void RunProgram(Text key, const std::string& program, const std::vector<NodeIndex>& nodes) {
    constexpr std::chrono::hours kTimeout(1);
    if (program.empty() || nodes.empty()) return;
    const std::string list = state_.cluster().HostList(nodes);
    state_.batch().Run({absl::StrCat(key, " for ", list), {{program}, kTimeout, {list}}});
  }

  PowerSaving& saving_;
  State& state_;
  const PowerSettings& settings_;
  std::map<NodeIndex, Time> planned_;  // The first planned start on each node that has one.
  std::vector<bool> kept_;
  std::vector<NodeIndex> suspended_;
  std::vector<NodeIndex> resumed_;
  std::vector<NodeIndex> failed_;
};

bool PowerSaving::RateLimit::Take(State& state, uint32_t rate) {
  constexpr std::chrono::minutes kMinute(1);
  if (state.now() >= minute_began_ + kMinute || state.now() < minute_began_) {
    minute_began_ = state.now();
    taken_ = 0;
  }
  if (rate == 0 || taken_ < rate) {
    ++taken_;
    return true;
  }
  state.nodes().RequestUpkeep(minute_began_ + kMinute);
  return false;
}

void PowerSaving::UpdateRules(const Snapshot& live) {
  if (std::exchange(layout_, live.layout) == live.layout) return;
  const Cluster& cluster = live.cluster();
  std::vector<PowerTimes> times(cluster.nodes.size());
  for (const Partition& partition : cluster.partitions) {
    for (const NodeIndex index : partition.nodes) {
      KeepLonger(times[index].suspend_time, partition.power.suspend_time);
      KeepLonger(times[index].suspend_timeout, partition.power.suspend_timeout);
      KeepLonger(times[index].resume_timeout, partition.power.resume_timeout);
    }
  }
  const PowerSettings& all = cluster.settings.power;
  rules_.clear();
  for (const PowerTimes& own : times) {
    rules_.push_back({own.suspend_time.value_or(all.suspend_time),
                      own.suspend_timeout.value_or(all.suspend_timeout),
                      own.resume_timeout.value_or(all.resume_timeout)});
  }
}

Duration PowerSaving::LeadOf(const Snapshot& live, NodeIndex index) const {
  const Duration last = live.node(index).record.boot_duration;
  return last == Duration() ? rules_[index].resume_timeout
                            : std::min(last + (last / 2), rules_[index].resume_timeout);
}

void PowerSaving::Run(State& state) {
  if (state.cluster().settings.power.IsOn()) {
    UpdateRules(state.live());
    return Round(*this, state).Run();
  }
  // No program is left to wake a node, so each is expected to respond.
  for (NodeIndex index = 0; index < state.cluster().nodes.size(); ++index) {
    const NodeRecord& record = state.live().node(index).record;
    if (record.power == PowerState::kOn && record.power_request == PowerRequest::kNone) continue;
    SetPower(state, index, PowerState::kOn);
    AdvanceBootingJobs(state, index);
  }
}

void PowerSaving::WatchPlan(State& state) {
  if (!state.cluster().settings.power.IsOn()) return;
  UpdateRules(state.live());
  for (const auto& [id, planned] : state.plan()->starts) {
    for (const NodeClaim& claim : planned.claim.nodes) {
      if (state.live().node(claim.node).record.power == PowerState::kOff)
        state.nodes().RequestUpkeep(planned.start - LeadOf(state.live(), claim.node));
    }
  }
}

void NoteHelloForPower(State& state, NodeIndex index, bool has_booted) {
  NodeRecord record = state.live().node(index).record;
  // A node that is still shutting down, or that was never turned off, says hello after each
  // restart of the controller.
  if (record.power == PowerState::kOn || (record.power != PowerState::kPoweringUp && !has_booted))
    return;
  if (record.power == PowerState::kPoweringUp) {
    record.boot_duration = std::max(state.now() - record.power_since, Duration(1));
    state.nodes().SetRecord(index, std::move(record));
  }
  SetPower(state, index, PowerState::kOn);
  if (state.cluster().settings.hosts.return_to_service && state.live().node(index).record.down)
    ApplyNodeEvent(state, index, NodeEvent::kWithdraw, {NodeActor::kPowerSaving});
}

}  // namespace weft
