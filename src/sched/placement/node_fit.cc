#include "sched/placement/node_fit.h"

#include <algorithm>
#include <numeric>

#include "sched/placement/gres_fit.h"

namespace weft {
namespace {

int64_t Sum(AmountsView amounts) {
  return std::accumulate(amounts.begin(), amounts.end(), int64_t{0});
}

// On most nodes a unit is one CPU, and a division would be the slowest part of Fit.
int64_t UnitsIn(int64_t cpus, const NodeLayout& node) {
  return node.cpus_per_unit == 1 ? cpus : cpus / node.cpus_per_unit;
}

// The threads of each core that the job may run on.
int64_t UsableThreads(const Demand& demand, const NodeLayout& node) {
  return demand.threads_per_core > 0 ? std::min(demand.threads_per_core, node.cpus_per_core)
                                     : node.cpus_per_core;
}

int64_t UnitsNeeded(const Demand& demand, const NodeLayout& node, Portion portion) {
  if (demand.exclusive) {
    const int64_t cores =
        DivideUp(demand.CpusOn(portion.task_groups, portion.job_gpus), UsableThreads(demand, node));
    return std::max(node.units, DivideUp(cores * node.cpus_per_core, node.cpus_per_unit));
  }
  int64_t per_core = UsableThreads(demand, node);
  if (demand.tasks_per_core > 0) {
    per_core = std::min(per_core, int64_t{demand.tasks_per_core} *
                                      (demand.cpus_per_task_group / demand.tasks_per_task_group));
  }
  int64_t cpus = demand.CpusOn(portion.task_groups, portion.job_gpus);
  if (per_core < node.cpus_per_core)
    cpus = DivideUp(cpus, std::max<int64_t>(per_core, 1)) * node.cpus_per_core;
  return UnitsIn(cpus + node.cpus_per_unit - 1, node);
}

// The units of each pool that the job's socket options let it use. `caps` is empty, or has the CPUs
// that the partition's MaxCPUsPerSocket leaves on each socket.
class UsableUnits {
 public:
  UsableUnits(const Demand& demand, const NodeLayout& node, AmountsView free, int64_t tasks,
              int64_t units)
      : node_(node), free_(free), most_(units) {
    if (demand.exclusive || node.pools == 1) return;
    if (demand.cores_per_socket > 0)
      least_ = DivideUp(int64_t{demand.cores_per_socket} * node.cpus_per_core, node.cpus_per_unit);
    if (demand.tasks_per_socket > 0) most_ = DivideUp(units * demand.tasks_per_socket, tasks);
  }

  int64_t Total(AmountsView caps) const {
    int64_t total = 0;
    for (size_t pool = 0; pool < node_.pools; ++pool) total += Of(pool, caps);
    return total;
  }

  Amounts ByPool(AmountsView caps) const {
    Amounts usable(node_.pools);
    for (size_t pool = 0; pool < node_.pools; ++pool) usable[pool] = Of(pool, caps);
    return usable;
  }

 private:
  int64_t Of(size_t pool, AmountsView caps) const {
    const int64_t units =
        caps.empty() ? free_[pool] : std::min(free_[pool], UnitsIn(caps[pool], node_));
    return units < least_ ? 0 : std::min(units, most_);
  }

  const NodeLayout& node_;
  AmountsView free_;
  int64_t least_ = 0;
  int64_t most_;
};

// Takes `units` from as few sockets as possible, preferring the fullest socket that has enough.
void TakeUnits(Amounts usable, AmountsView free, int64_t units, Amounts& take) {
  while (units > 0) {
    size_t best = 0;
    for (size_t pool = 1; pool < usable.size(); ++pool) {
      const bool both_suffice = std::min(usable[pool], usable[best]) >= units;
      if (both_suffice ? free[pool] < free[best] : usable[pool] > usable[best]) best = pool;
    }
    const int64_t taken = std::min(units, std::exchange(usable[best], 0));
    take[best] += taken;
    units -= taken;
  }
}

// A job that takes a whole node also holds the GPUs there that it did not ask for.
int64_t GpusHeld(const Shape& shape, const NodeLayout& node, Portion portion, AmountsView take) {
  int64_t taken = 0;
  for (size_t i = 0; shape.demand.exclusive && i < node.gres.size(); ++i) {
    const GresLot& lot = node.gres[i];
    if (lot.kind.name == shape.gpu.name) taken += take[node.GresColumn(i)] / lot.shares;
  }
  return std::max(taken, shape.demand.GpusOn(portion.task_groups, portion.job_gpus));
}

Mib MemoryNeeded(const Demand& demand, const NodeLayout& node, int64_t usable_cpus, int64_t gpus) {
  Mib all(node.capacity[node.MemoryColumn()]);
  if (demand.max_memory_per_node > Mib()) all = std::min(all, demand.max_memory_per_node);
  if (demand.memory.basis != MemoryBasis::kUnset && demand.memory.size == Mib()) return all;
  const Mib memory = demand.MemoryFor(usable_cpus, gpus);
  // A whole node is not withheld because the default for all its CPUs is more than it has.
  return demand.exclusive && demand.memory_is_default ? std::min(memory, all) : memory;
}

// The free units of each pool, limited by the partition's MaxCPUsPerSocket.
Amounts CappedUnits(const NodeLayout& node, AmountsView free, size_t first_cap) {
  Amounts units(node.pools);
  for (size_t pool = 0; pool < node.pools; ++pool)
    units[pool] = std::min(free[pool], free[first_cap + pool] / node.cpus_per_unit);
  return units;
}

// The free CPUs that the partition's caps let the job have.
int64_t MostCpus(const Shape& shape, const NodeLayout& node, AmountsView free) {
  const PartitionColumns* own = node.ColumnsOf(shape.partition);
  const bool caps_sockets = own != nullptr && own->socket_caps;
  int64_t cpus = 0;
  for (size_t pool = 0; pool < node.pools; ++pool)
    cpus += std::min(free[pool] * node.cpus_per_unit,
                     caps_sockets ? free[*own->socket_caps + pool] : INT64_MAX);
  return own != nullptr && own->cap ? std::min(cpus, free[*own->cap]) : cpus;
}

// The largest value in [least, most] that `fits`, given that `least` does.
template <typename Predicate>
int64_t Largest(int64_t least, int64_t most, Predicate fits) {
  if (least >= most || fits(most)) return std::max(least, most);
  while (most - least > 1) {
    const int64_t middle = std::midpoint(least, most);
    (fits(middle) ? least : most) = middle;
  }
  return least;
}

}  // namespace

std::optional<Shortfall> Fit(const Shape& shape, const NodeLayout& node, AmountsView free,
                             Portion portion, NodeClaim* node_claim) {
  using enum Shortfall::Of;
  const Demand& demand = shape.demand;
  const int64_t units = UnitsNeeded(demand, node, portion);
  const int64_t cpus = units * node.cpus_per_unit;
  const int64_t free_units = Sum(free.first(node.pools));
  if (free_units < units) return Shortfall{kCpus, cpus, free_units * node.cpus_per_unit};
  const PartitionColumns* listed = node.ColumnsOf(shape.partition);
  static const PartitionColumns none;
  const PartitionColumns& own = listed != nullptr ? *listed : none;
  const bool shares = demand.shares_cores && own.shared_cpus && free_units == node.units;
  if (node.HasSharers(free, shares ? shape.partition : nullptr)) return Shortfall{kCpus, cpus, 0};
  if (shares && free[*own.shared_cpus] < cpus)
    return Shortfall{kCpus, cpus, free[*own.shared_cpus]};

  const int64_t tasks = int64_t{portion.task_groups} * demand.tasks_per_task_group;
  if (const int64_t most = int64_t{demand.tasks_per_socket} * node.sockets;
      demand.limits_tasks_by_socket && tasks > most)
    return Shortfall{kSocketTasks, tasks, most};
  const UsableUnits usable_units(demand, node, free, tasks, units);
  if (const int64_t total = usable_units.Total({}); total < units)
    return Shortfall{kSocketCpus, cpus, total * node.cpus_per_unit};
  if (own.cap && free[*own.cap] < cpus) return Shortfall{kPartitionCpus, cpus, free[*own.cap]};
  const AmountsView caps =
      own.socket_caps ? free.subspan(*own.socket_caps, node.pools) : AmountsView();
  if (const int64_t total = caps.empty() ? units : usable_units.Total(caps); total < units)
    return Shortfall{kPartitionSocketCpus, cpus, total * node.cpus_per_unit};

  Amounts take(free.size());
  if (own.cap) take[*own.cap] = cpus;
  if (const auto shortfall = TakeGres(shape, node, free, portion, take)) return shortfall;
  Amounts near;  // The usable units near the job's GPUs. Empty if nearness does not matter.
  if (shape.binding != GresBinding::kDisable && node.has_near_gpus && !shares &&
      (node_claim != nullptr || shape.binding == GresBinding::kEnforce)) {
    near = MoveGpusNear(shape, node, free, portion, {usable_units.ByPool(caps), units}, take);
    if (shape.binding == GresBinding::kEnforce && Sum(near) < units)
      return Shortfall{kGpuSocketCpus, cpus, Sum(near) * node.cpus_per_unit};
  }

  const int64_t usable_cpus =
      demand.threads_per_core == 0
          ? cpus
          : DivideUp(cpus * UsableThreads(demand, node), node.cpus_per_core);
  const Mib memory = MemoryNeeded(demand, node, usable_cpus, GpusHeld(shape, node, portion, take));
  int64_t free_memory = free[node.MemoryColumn()];
  if (demand.max_memory_per_node > Mib())
    free_memory = std::min(free_memory, demand.max_memory_per_node.value());
  if (memory > Mib() && memory.value() > free_memory)
    return Shortfall{kMemory, memory.value(), free_memory};
  if (node_claim == nullptr) return std::nullopt;

  if (node.counts_memory) take[node.MemoryColumn()] = memory.value();
  if (shares) {
    take[*own.shared_cpus] = cpus;
  } else {
    const int64_t beside = std::min(Sum(near), units);
    Amounts usable = usable_units.ByPool(caps);
    const Amounts capped = own.socket_caps ? CappedUnits(node, free, *own.socket_caps) : Amounts();
    const AmountsView room = own.socket_caps ? AmountsView(capped) : free;
    TakeUnits(near, room, beside, take);
    for (size_t pool = 0; pool < node.pools; ++pool) usable[pool] -= take[pool];
    TakeUnits(usable, room, units - beside, take);
  }
  for (size_t pool = 0; own.socket_caps && pool < node.pools; ++pool)
    take[*own.socket_caps + pool] = take[pool] * node.cpus_per_unit;
  node_claim->tasks = static_cast<uint32_t>(tasks);
  node_claim->usable_cpus = static_cast<uint32_t>(usable_cpus);
  node_claim->memory = memory;
  node_claim->takes_shards = shape.takes_shards && !demand.exclusive;
  node_claim->exclusive_user = demand.exclusive_user;
  node_claim->amounts = std::move(take);
  return std::nullopt;
}

uint32_t TaskGroupsInSameCpus(const Demand& demand, const NodeLayout& node, Portion portion,
                              uint32_t most) {
  const int64_t units = UnitsNeeded(demand, node, portion);
  // Each task group has at least one CPU.
  const int64_t bound = std::min<int64_t>(most, units * node.cpus_per_unit);
  return static_cast<uint32_t>(Largest(portion.task_groups, bound, [&](int64_t task_groups) {
    return UnitsNeeded(demand, node, {static_cast<uint32_t>(task_groups), portion.job_gpus}) ==
           units;
  }));
}

Portion SmallestPortion(const Demand& demand) {
  const int64_t on_others = int64_t{demand.max_nodes - 1} * demand.max_task_groups;
  return {.task_groups = static_cast<uint32_t>(
              std::max<int64_t>(demand.min_task_groups, demand.task_groups - on_others)),
          .job_gpus = demand.max_nodes == 1 ? demand.gpus_per_job
                                            : std::min<int64_t>(demand.gpus_per_job, 1)};
}

Portion SmallestPortion(const Shape& shape) {
  const Demand& demand = shape.demand;
  Portion least = SmallestPortion(demand);
  if (demand.overcommit || demand.max_nodes == 1) return least;
  const uint32_t cap = shape.partition->max_cpus_per_node;
  const int64_t most = std::min(shape.eligible->most_cpus, cap > 0 ? cap : UINT32_MAX) /
                       std::max<int64_t>(demand.cpus_per_task_group, 1);
  least.task_groups = static_cast<uint32_t>(
      std::max<int64_t>(least.task_groups, demand.task_groups - ((demand.max_nodes - 1) * most)));
  return least;
}

std::optional<Portion> LargestPortion(const Shape& shape, const NodeLayout& node,
                                      AmountsView free) {
  const Demand& demand = shape.demand;
  const Portion least = SmallestPortion(demand);
  const auto fits = [&](int64_t task_groups, int64_t job_gpus) {
    return !Fit(shape, node, free, {static_cast<uint32_t>(task_groups), job_gpus});
  };
  const int64_t others = demand.min_nodes - 1;
  int64_t task_groups = std::min<int64_t>(demand.max_task_groups, demand.task_groups - others);
  // Usually the CPUs decide, and then one test is all that it takes.
  if (!demand.overcommit && task_groups > least.task_groups)
    task_groups = std::min(task_groups, MostCpus(shape, node, free) /
                                            std::max<int64_t>(demand.cpus_per_task_group, 1));
  task_groups = std::max<int64_t>(task_groups, least.task_groups);
  if (!fits(task_groups, least.job_gpus)) {
    if (task_groups == least.task_groups || !fits(least.task_groups, least.job_gpus))
      return std::nullopt;
    task_groups = Largest(least.task_groups, task_groups - 1,
                          [&](int64_t n) { return fits(n, least.job_gpus); });
  }
  // The CPUs needed are the larger of what the tasks and the GPUs need, so each of the two counts
  // can be maximised separately.
  return Portion{static_cast<uint32_t>(task_groups),
                 Largest(least.job_gpus, demand.gpus_per_job - others,
                         [&](int64_t n) { return fits(task_groups, n); })};
}

}  // namespace weft
