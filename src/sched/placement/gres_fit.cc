#include "sched/placement/gres_fit.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace weft {
namespace {

// TakeWhole and TakeShards add to `take`, and return how many they found.
int64_t TakeWhole(const NodeLayout& node, AmountsView free, GresNeed need, Amounts& take) {
  int64_t found = 0;
  for (size_t i = 0; i < node.gres.size(); ++i) {
    const GresLot& lot = node.gres[i];
    if (!need.kind.Accepts(lot.kind)) continue;
    const size_t column = node.GresColumn(i);
    const int64_t left = free[column] - take[column];
    const int64_t more =
        std::clamp<int64_t>(lot.shares == 1 ? left : left / lot.shares, 0, need.count - found);
    take[column] += more * lot.shares;
    found += more;
  }
  return found;
}

// Takes all the shards from one GPU: the fullest that has enough, so that other GPUs stay whole.
int64_t TakeShards(const NodeLayout& node, AmountsView free, GresNeed need, Amounts& take) {
  std::optional<size_t> best;
  int64_t most = 0;
  for (size_t i = 0; i < node.gres.size(); ++i) {
    const size_t column = node.GresColumn(i);
    if (need.kind.name == GresKind::kUnknown || !need.kind.Accepts(node.gres[i].shard_kind))
      continue;
    most = std::max(most, free[column]);
    if (free[column] >= need.count && (!best || free[column] < free[*best])) best = column;
  }
  if (!best) return most;
  return take[*best] = need.count;
}

// Tries to redo `take` with at most `each` GPUs from any lot in `pools`, and none from other pools.
bool TakeIn(const Shape& shape, const NodeLayout& node, AmountsView free, Portion portion,
            std::span<const uint32_t> pools, int64_t each, Amounts& take) {
  Amounts allowed(free.begin(), free.end());
  Amounts trial = take;
  for (size_t i = 0; i < node.gres.size(); ++i) {
    const GresLot& lot = node.gres[i];
    int64_t& amount = allowed[node.GresColumn(i)];
    if (lot.pool)
      amount = std::ranges::count(pools, *lot.pool) > 0 ? std::min(amount, each * lot.shares) : 0;
    trial[node.GresColumn(i)] = 0;
  }
  if (TakeGres(shape, node, allowed, portion, trial)) return false;
  take = std::move(trial);
  return true;
}

void Retake(const Shape& shape, const NodeLayout& node, AmountsView free, Portion portion,
            CoreNeed cores, Amounts& take) {
  const int64_t gpus =
      std::max<int64_t>(shape.demand.GpusOn(portion.task_groups, portion.job_gpus), 1);
  std::vector<uint32_t> pools(node.pools);
  std::iota(pools.begin(), pools.end(), 0);
  std::ranges::stable_sort(pools, {}, [free](uint32_t pool) { return free[pool]; });
  for (const uint32_t& pool : pools) {
    if (cores.usable[pool] >= cores.units &&
        TakeIn(shape, node, free, portion, {&pool, 1}, gpus, take))
      return;
  }
  // No single socket suffices, so spread the GPUs over the sockets with the most usable units.
  std::ranges::stable_sort(pools, std::greater(),
                           [cores](uint32_t pool) { return cores.usable[pool]; });
  int64_t units = 0;
  for (size_t count = 1; count <= pools.size(); ++count) {
    units += cores.usable[pools[count - 1]];
    for (int64_t each = 1; units >= cores.units && each <= gpus; ++each) {
      if (TakeIn(shape, node, free, portion, std::span(pools).first(count), each, take)) return;
    }
  }
}

}  // namespace

std::optional<Shortfall> TakeGres(const Shape& shape, const NodeLayout& node, AmountsView free,
                                  Portion portion, Amounts& take) {
  const size_t listed = shape.gres.size();
  const int64_t tasks = int64_t{portion.task_groups} * shape.demand.tasks_per_task_group;
  GresNeed gpus{shape.gpu,
                (shape.demand.gpus_per_task_group * portion.task_groups) + portion.job_gpus};
  for (size_t i = 0; i <= listed; ++i) {
    GresNeed need = i < listed ? shape.gres[i] : gpus;
    if (need.is_per_task) need.count *= tasks;
    if (need.is_per_task && need.kind.name == gpus.kind.name) gpus.count -= need.count;
    if (need.count == 0) continue;
    if (const int64_t found = (need.of_shards ? TakeShards : TakeWhole)(node, free, need, take);
        found < need.count)
      return Shortfall{Shortfall::Of::kGres, need.count, found, i};
  }
  for (size_t i = 0; shape.demand.exclusive && i < node.gres.size(); ++i) {
    const GresLot& lot = node.gres[i];
    const size_t column = node.GresColumn(i);
    if (std::ranges::any_of(shape.denied_gres,
                            [&lot](GresKind kind) { return kind.Accepts(lot.kind); }) &&
        take[column] == 0)
      continue;
    const int64_t whole = std::max<int64_t>(free[column], 0) / lot.shares * lot.shares;
    if (whole < take[column])
      return Shortfall{Shortfall::Of::kGres, lot.shares, free[column], listed};
    take[column] = whole;
  }
  return std::nullopt;
}

Amounts MoveGpusNear(const Shape& shape, const NodeLayout& node, AmountsView free, Portion portion,
                     CoreNeed cores, Amounts& take) {
  Amounts all(cores.usable.begin(), cores.usable.end());
  if (shape.demand.exclusive ||
      (shape.demand.GpusOn(portion.task_groups, portion.job_gpus) == 0 && !shape.takes_shards))
    return all;
  Retake(shape, node, free, portion, cores, take);
  Amounts near(node.pools);
  for (size_t i = 0; i < node.gres.size(); ++i) {
    const GresLot& lot = node.gres[i];
    if (take[node.GresColumn(i)] == 0 || lot.kind.name != shape.gpu.name) continue;
    if (!lot.pool) return all;
    near[*lot.pool] = all[*lot.pool];
  }
  return near;
}

}  // namespace weft
