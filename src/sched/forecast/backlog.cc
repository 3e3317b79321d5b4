#include "sched/forecast/backlog.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "sched/placement/node_fit.h"

namespace weft {
namespace {

double LargestPart(const NodeLayout& node, const Amounts& taken) {
  const auto part = [](int64_t some, int64_t all) {
    return all > 0 ? static_cast<double>(some) / static_cast<double>(all) : 0;
  };
  double largest =
      part(std::accumulate(taken.begin(), taken.begin() + node.pools, int64_t{0}), node.units);
  for (size_t column = node.pools; column < taken.size(); ++column)
    largest = std::max(largest, part(taken[column], node.capacity[column]));
  return largest;
}

}  // namespace

Backlog::Backlog(const ResourcePlan& plan, Time now)
    : plan_(plan), now_(now), loads_(plan.layout().cluster().nodes.size()) {
  for (NodeIndex node = 0; node < loads_.size(); ++node) {
    const NodeLayout& layout = plan.layout().node(node);
    const Timeline& timeline = plan.timeline(node);
    for (Time time = now, next; (next = timeline.NextChange(time)) < kNever; time = next) {
      Amounts taken = layout.capacity;
      std::ranges::transform(taken, timeline.At(time), taken.begin(), std::minus());
      loads_[node] += LargestPart(layout, taken) * static_cast<double>((next - time).count());
    }
  }
}

std::vector<Backlog::NodeGroup>& Backlog::GroupsOf(const NodePool& pool) {
  const auto [entry, is_new] = groups_.try_emplace(&pool);
  if (!is_new) return entry->second;
  std::map<std::vector<int64_t>, NodeGroup> by_hardware;
  for (const NodeIndex node : pool.nodes) {
    if (!plan_.IsUsable(node)) continue;
    const NodeLayout& layout = plan_.layout().node(node);
    std::vector<int64_t> hardware(layout.capacity.begin(), layout.capacity.end());
    hardware.insert(hardware.end(), {layout.pools, layout.cpus_per_unit, layout.cpus_per_core});
    for (const GresLot& lot : layout.gres)
      hardware.insert(hardware.end(), {lot.kind.name, lot.kind.type});
    NodeGroup& group = by_hardware[hardware];
    group.example = node;
    group.nodes.emplace(loads_[node], node);
  }
  for (auto& [hardware, group] : by_hardware) entry->second.push_back(std::move(group));
  return entry->second;
}

const std::vector<Backlog::Spread>& Backlog::SpreadsOf(const Shape& shape) {
  const auto [entry, is_new] = spreads_.try_emplace(&shape);
  std::vector<Spread>& spreads = entry->second;
  const Demand& demand = shape.demand;
  // Use the first pool that has enough suitable nodes.
  for (size_t i = 0; is_new && spreads.empty() && i < shape.eligible->pools.size(); ++i) {
    size_t suitable = 0;
    for (NodeGroup& group : GroupsOf(shape.eligible->pools[i])) {
      const NodeLayout& layout = plan_.layout().node(group.example);
      const std::optional<Portion> most = LargestPortion(shape, layout, layout.capacity);
      if (!most) continue;
      const int64_t nodes = std::max(
          {int64_t{demand.min_nodes}, DivideUp(demand.task_groups, std::max(most->task_groups, 1U)),
           DivideUp(demand.gpus_per_job, std::max<int64_t>(most->job_gpus, 1))});
      const Portion each{std::max(static_cast<uint32_t>(DivideUp(demand.task_groups, nodes)),
                                  SmallestPortion(demand).task_groups),
                         DivideUp(demand.gpus_per_job, nodes)};
      NodeClaim node_claim;
      if (Fit(shape, layout, layout.capacity, each, &node_claim)) continue;
      spreads.push_back(
          {&group, static_cast<uint32_t>(nodes), LargestPart(layout, node_claim.amounts)});
      suitable += group.nodes.size();
    }
    if (suitable < demand.min_nodes) spreads.clear();
  }
  return spreads;
}

const Backlog::Spread* Backlog::LeastLoaded(const std::vector<Spread>& spreads) {
  const Spread* best = nullptr;
  for (const Spread& spread : spreads) {
    auto& nodes = spread.group->nodes;
    if (nodes.empty()) continue;
    for (NodeIndex node = 0; nodes.top().first < loads_[node = nodes.top().second];) {
      nodes.pop();
      nodes.emplace(loads_[node], node);
    }
    if (best == nullptr || nodes.top() < best->group->nodes.top()) best = &spread;
  }
  return best;
}

double Backlog::AddJob(const std::vector<Spread>& spreads, double seconds) {
  absl::InlinedVector<std::pair<const Spread*, NodeIndex>, 4> taken;
  double start = 0;
  for (const Spread* spread = nullptr;
       (taken.empty() || taken.size() < taken.front().first->nodes) &&
       (spread = LeastLoaded(spreads)) != nullptr;
       spread->group->nodes.pop()) {
    start = spread->group->nodes.top().first;
    taken.emplace_back(spread, spread->group->nodes.top().second);
  }
  // Each node's load grows from its own value, not from the job's start: the idle time before the
  // start is assumed to be backfilled.
  for (const auto& [spread, node] : taken)
    spread->group->nodes.emplace(loads_[node] += spread->part * seconds, node);
  return start;
}

Time Backlog::TimeOf(double load) const {
  return now_ + Duration(1 + static_cast<int64_t>(
                                 std::min(load, static_cast<double>(kUnlimited.count()))));
}

std::optional<Time> Backlog::Soonest(const Shape& shape) {
  const Spread* spread = LeastLoaded(SpreadsOf(shape));
  return spread == nullptr ? std::nullopt : std::optional(TimeOf(spread->group->nodes.top().first));
}

Time Backlog::Add(const Shape& shape, Duration length, uint32_t jobs) {
  constexpr uint32_t kMostRounds = 16'384;
  const uint32_t rounds = std::min(jobs, kMostRounds);
  const double seconds = static_cast<double>(length.count()) * jobs / rounds;
  const std::vector<Spread>& spreads = SpreadsOf(shape);
  const double start = AddJob(spreads, seconds);
  for (uint32_t round = 1; round < rounds; ++round) AddJob(spreads, seconds);
  return TimeOf(start);
}

}  // namespace weft
