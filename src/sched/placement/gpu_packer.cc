#include "sched/placement/gpu_packer.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "sched/placement/node_fit.h"

namespace weft {

GpuPacker::GpuPacker(const Layout& layout) : layout_(&layout) {
  std::map<std::tuple<int64_t, int64_t, int, int64_t, int>, int> kinds;
  for (NodeIndex index = 0; index < layout.cluster().nodes.size(); ++index) {
    const NodeLayout& columns = layout.node(index);
    PackedNode& node = nodes_.emplace_back(PackedNode{RoomOf(index, columns.capacity)});
    for (const GresLot& lot : columns.gres) {
      if (!lot.is_gpu) continue;
      const bool is_alike = node.kind.name == GresKind::kUnknown || node.kind.type == lot.kind.type;
      node.kind = {lot.kind.name, is_alike ? lot.kind.type : GresKind::kAnyType};
      node.shares = std::max(node.shares, lot.shares);
    }
    node.idle_kind = kinds
                         .try_emplace({node.free.cpus, node.free.memory, node.free.whole,
                                       node.shares, node.kind.type},
                                      kinds.size())
                         .first->second;
    idle_kinds_.push_back(node.idle_kind);
    free_.push_back(columns.capacity);
  }
}

GpuPacker::Room GpuPacker::RoomOf(NodeIndex node, AmountsView amounts) const {
  const NodeLayout& columns = layout_->node(node);
  Room room{std::accumulate(amounts.begin(), amounts.begin() + columns.pools, int64_t{0}) *
                columns.cpus_per_unit,
            amounts[columns.MemoryColumn()]};
  for (size_t i = 0; i < columns.gres.size(); ++i) {
    const GresLot& lot = columns.gres[i];
    const int64_t amount = lot.is_gpu ? std::max<int64_t>(amounts[columns.GresColumn(i)], 0) : 0;
    room.whole += static_cast<int>(amount / lot.shares);
    if (const int64_t part = amount % lot.shares * kWhole / lot.shares; part > 0)
      room.parts.push_back(static_cast<uint8_t>(part));
  }
  std::ranges::sort(room.parts);
  return room;
}

void GpuPacker::Hold(const NodeClaim& node_claim, int sign) {
  const NodeIndex index = node_claim.node;
  Amounts& free = free_[index];
  for (size_t column = 0; column < free.size(); ++column)
    free[column] -= sign * node_claim.amounts[column];
  nodes_[index].free = RoomOf(index, free);
  nodes_[index].idle_kind = free == layout_->node(index).capacity ? idle_kinds_[index] : -1;

  const Room held = RoomOf(index, node_claim.amounts);
  const int part = held.parts.empty() ? 0 : held.parts.front();
  if (held.whole == 0 && part == 0) return;
  (held.whole > 0 ? by_whole_.at(std::min(held.whole, kMostGpus)) : by_part_.at(part)) += sign;
  claims_ += sign;
  cpus_ += sign * held.cpus;
  memory_ += sign * held.memory;
  hundredths_ += int64_t{sign} * ((held.whole * kWhole) + part);
}

GpuPacker::Fits GpuPacker::UsualFits() const {
  // Requests vary about their mean, so a node is short of CPUs or memory only if it could not feed
  // its GPUs even with requests that are so much leaner.
  constexpr double kLeanness = 1.3;
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(std::max<int64_t>(b, 1));
  };
  Fits fits{.gpu_per_cpu = kLeanness * ratio(hundredths_, cpus_),
            .gpu_per_mib = memory_ > 0 ? kLeanness * ratio(hundredths_, memory_) : 0};
  int64_t fitting = 0;
  const double each = ratio(1, claims_);
  for (size_t part = 0; part < by_part_.size(); ++part)
    fits.part.at(part) = each * static_cast<double>(fitting += by_part_.at(part));
  for (size_t whole = 0; whole < by_whole_.size(); ++whole)
    fits.whole.at(whole) = each * static_cast<double>(fitting += by_whole_.at(whole));
  return fits;
}

double GpuPacker::Stranded(const Fits& fits, const Room& free) {
  double gpu = free.whole * kWhole;
  double usable = gpu * fits.whole.at(std::min(free.whole, kMostGpus));
  for (const uint8_t part : free.parts) {
    gpu += part;
    usable += part * fits.part.at(part);
  }
  double fed = static_cast<double>(free.cpus) * fits.gpu_per_cpu;
  if (fits.gpu_per_mib > 0)
    fed = std::min(fed, static_cast<double>(free.memory) * fits.gpu_per_mib);
  return gpu - usable + std::max(gpu - fed, 0.0);
}

// Shards come from the fullest GPU that has enough, as in gres_fit.cc.
bool GpuPacker::TakeFrom(Room& free, const Room& need, int part) {
  free.cpus -= need.cpus;
  free.memory -= need.memory;
  free.whole -= need.whole;
  if (part == 0) return true;
  if (auto* const fullest = std::ranges::lower_bound(free.parts, part);
      fullest != free.parts.end()) {
    *fullest = static_cast<uint8_t>(*fullest - part);
  } else {
    --free.whole;
    free.parts.push_back(static_cast<uint8_t>(std::max(kWhole - part, 0)));
  }
  return free.whole >= 0;
}

NodePool GpuPacker::BestFirst(const Shape& shape, const NodePool& pool,
                              const NodeMask& only) const {
  constexpr size_t kSpare = 3;  // The best nodes may prove to be booked.
  if (claims_ == 0) return pool;
  const Demand& demand = shape.demand;
  const Portion least = SmallestPortion(demand);
  const int64_t cpus = demand.CpusOn(least.task_groups, least.job_gpus);
  const int64_t gpus = demand.GpusOn(least.task_groups, least.job_gpus);
  const Room need{cpus, demand.MemoryFor(cpus, gpus).value(),
                  static_cast<int>(std::min<int64_t>(gpus, INT32_MAX))};
  int64_t shards = 0;
  int type = shape.gpu.type;
  for (const GresNeed& gres : shape.gres) {
    if (gres.of_shards) shards = std::min<int64_t>(gres.count, INT32_MAX);
    if (gres.of_shards || gres.kind.name == shape.gpu.name) type = gres.kind.type;
  }
  const Fits fits = UsualFits();
  Room left;
  const auto loss_on = [&](const PackedNode& node) -> std::optional<double> {
    const Room& free = node.free;
    if (free.cpus < need.cpus || free.memory < need.memory || free.whole < need.whole ||
        (type != GresKind::kAnyType && node.kind.type != GresKind::kAnyType &&
         node.kind.type != type))
      return std::nullopt;
    const int part =
        shards == 0
            ? 0
            : static_cast<int>(std::min<int64_t>(DivideUp(shards * kWhole, node.shares), kWhole));
    if (part > 0 && free.whole == 0 && (free.parts.empty() || free.parts.back() < part))
      return std::nullopt;
    left = free;
    return TakeFrom(left, need, part) ? std::optional(Stranded(fits, left) - Stranded(fits, free))
                                      : std::nullopt;
  };

  NodePool reordered = pool;
  reordered.tiers_ascend = false;
  const size_t wanted = demand.wanted_nodes + kSpare;
  std::vector<size_t> seen_idle;                 // How many of each kind.
  std::vector<std::pair<int64_t, size_t>> tier;  // Each node's loss, and its position in the pool.
  size_t begin = 0;
  for (const size_t end : pool.tier_ends) {
    tier.clear();
    seen_idle.clear();
    for (size_t position = begin; position < end; ++position) {
      if (!only.Has(pool.nodes[position])) continue;
      const PackedNode& node = nodes_[pool.nodes[position]];
      if (node.idle_kind >= 0) {
        const auto kind = static_cast<size_t>(node.idle_kind);
        if (kind >= seen_idle.size()) seen_idle.resize(kind + 1);
        if (++seen_idle[kind] > wanted) continue;
      }
      // Rounded, so that the order of the pool decides between equal losses.
      if (const std::optional<double> loss = loss_on(node))
        tier.emplace_back(static_cast<int64_t>(*loss * 1e6), position);
    }
    const size_t count = std::min(wanted, tier.size());
    std::ranges::partial_sort(tier, tier.begin() + static_cast<ptrdiff_t>(count));
    NodeMask is_best(nodes_.size());
    auto next = reordered.nodes.begin() + static_cast<ptrdiff_t>(begin);
    for (const auto& [loss, position] : std::span(tier).first(count))
      is_best.Set(*next++ = pool.nodes[position]);
    std::ranges::copy_if(std::span(pool.nodes).subspan(begin, end - begin), next,
                         [&is_best](NodeIndex node) { return !is_best.Has(node); });
    begin = end;
  }
  return reordered;
}

}  // namespace weft
