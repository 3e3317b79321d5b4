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
  double largest = part(std::accumulate(taken.begin(), taken.begin() + node.pools, int64_t{0}),
                        node.pools * node.UnitsPerPool());
  for (size_t column = node.pools; column < taken.size(); ++column)
    largest = std::max(largest, part(taken[column], node.capacity[column]));
  return largest;
}

}  // namespace

Backlog::Backlog(const ResourcePlan& resources, Time now)
    : resources_(resources), now_(now), levels_(resources.layout().cluster().nodes.size()) {
  for (NodeIndex node = 0; node < levels_.size(); ++node) {
    const NodeLayout& layout = resources.layout().node(node);
    const Timeline& timeline = resources.timeline(node);
    for (Time time = now, next; (next = timeline.NextStep(time)) < kNever; time = next) {
      Amounts taken = layout.capacity;
      std::ranges::transform(taken, timeline.At(time), taken.begin(), std::minus());
      levels_[node] += LargestPart(layout, taken) * static_cast<double>((next - time).count());
    }
  }
}

std::vector<Backlog::Rack>& Backlog::RacksOf(const NodePool& pool) {
  const auto [rank, is_new] = racks_.try_emplace(&pool);
  if (!is_new) return rank->second;
  std::map<std::vector<int64_t>, Rack> by_hardware;
  for (const NodeIndex node : pool.nodes) {
    if (!resources_.IsUsable(node)) continue;
    const NodeLayout& layout = resources_.layout().node(node);
    std::vector<int64_t> hardware(layout.capacity.begin(), layout.capacity.end());
    hardware.insert(hardware.end(), {layout.pools, layout.cpus_per_unit, layout.cpus_per_core});
    for (const GresLot& lot : layout.gres)
      hardware.insert(hardware.end(), {lot.kind.name, lot.kind.type});
    Rack& rack = by_hardware[hardware];
    rack.example = node;
    rack.nodes.emplace(levels_[node], node);
  }
  for (auto& [hardware, rack] : by_hardware) rank->second.push_back(std::move(rack));
  return rank->second;
}

const std::vector<Backlog::Berth>& Backlog::BerthsOf(const Shape& shape) {
  const auto [rank, is_new] = berths_.try_emplace(&shape);
  std::vector<Berth>& berths = rank->second;
  const Demand& demand = shape.demand;
  // The first pool that will do.
  for (size_t i = 0; is_new && berths.empty() && i < shape.eligible->pools.size(); ++i) {
    size_t suitable = 0;
    for (Rack& rack : RacksOf(shape.eligible->pools[i])) {
      const NodeLayout& layout = resources_.layout().node(rack.example);
      const std::optional<Portion> most = LargestPortion(shape, layout, layout.capacity);
      if (!most) continue;
      const int64_t nodes =
          std::max({int64_t{demand.min_nodes}, DivideUp(demand.slots, std::max(most->slots, 1U)),
                    DivideUp(demand.gpus_per_job, std::max<int64_t>(most->job_gpus, 1))});
      const Portion each{std::max(static_cast<uint32_t>(DivideUp(demand.slots, nodes)),
                                  SmallestPortion(demand).slots),
                         DivideUp(demand.gpus_per_job, nodes)};
      NodeClaim node_claim;
      if (Fit(shape, layout, layout.capacity, each, &node_claim)) continue;
      berths.push_back(
          {&rack, static_cast<uint32_t>(nodes), LargestPart(layout, node_claim.amounts)});
      suitable += rack.nodes.size();
    }
    if (suitable < demand.min_nodes) berths.clear();
  }
  return berths;
}

const Backlog::Berth* Backlog::Emptiest(const std::vector<Berth>& berths) {
  const Berth* best = nullptr;
  for (const Berth& berth : berths) {
    auto& nodes = berth.rack->nodes;
    if (nodes.empty()) continue;
    for (NodeIndex node = 0; nodes.top().first < levels_[node = nodes.top().second];) {
      nodes.pop();
      nodes.emplace(levels_[node], node);
    }
    if (best == nullptr || nodes.top() < best->rack->nodes.top()) best = &berth;
  }
  return best;
}

double Backlog::Pour(const std::vector<Berth>& berths, double seconds) {
  absl::InlinedVector<std::pair<const Berth*, NodeIndex>, 4> taken;
  double start = 0;
  for (const Berth* berth = nullptr; (taken.empty() || taken.size() < taken.front().first->nodes) &&
                                     (berth = Emptiest(berths)) != nullptr;
       berth->rack->nodes.pop()) {
    start = berth->rack->nodes.top().first;
    taken.emplace_back(berth, berth->rack->nodes.top().second);
  }
  // What a node lacks of the fullest is taken to be backfilled.
  for (const auto& [berth, node] : taken)
    berth->rack->nodes.emplace(levels_[node] += berth->part * seconds, node);
  return start;
}

Time Backlog::TimeOf(double level) const {
  return now_ + Duration(1 + static_cast<int64_t>(
                                 std::min(level, static_cast<double>(kUnlimited.count()))));
}

std::optional<Time> Backlog::Soonest(const Shape& shape) {
  const Berth* berth = Emptiest(BerthsOf(shape));
  return berth == nullptr ? std::nullopt : std::optional(TimeOf(berth->rack->nodes.top().first));
}

Time Backlog::Add(const Shape& shape, Duration length, uint32_t jobs) {
  constexpr uint32_t kMostPours = 16'384;
  const uint32_t pours = std::min(jobs, kMostPours);
  const double seconds = static_cast<double>(length.count()) * jobs / pours;
  const std::vector<Berth>& berths = BerthsOf(shape);
  const double start = Pour(berths, seconds);
  for (uint32_t pour = 1; pour < pours; ++pour) Pour(berths, seconds);
  return TimeOf(start);
}

}  // namespace weft
