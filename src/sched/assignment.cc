#include "sched/assignment.h"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

enum class Use : uint8_t { kFree, kSuspended, kBusy, kPicked };

IndexSet PickCpus(const NodeLayout& node, const Share& share,
                  const std::vector<Neighbour>& neighbours) {
  const auto per_pool = static_cast<size_t>(node.UnitsPerPool());
  std::vector<Use> units(node.pools * per_pool, Use::kFree);
  for (const auto& [held, suspended] : neighbours) {
    const Use use = suspended ? Use::kSuspended : Use::kBusy;
    held->cpus.ForEach([&](uint32_t cpu) {
      if (const size_t unit = cpu / node.cpus_per_unit; unit < units.size())
        units[unit] = std::max(units[unit], use);
    });
  }
  for (size_t pool = 0; pool < node.pools; ++pool) {
    int64_t wanted = share.amounts[pool];
    for (const Use choice : {Use::kFree, Use::kSuspended}) {
      for (Use& unit : std::span(units).subspan(pool * per_pool, per_pool)) {
        if (unit != choice || wanted == 0) continue;
        unit = Use::kPicked;
        --wanted;
      }
    }
  }
  IndexSet cpus;
  for (uint32_t cpu = 0; cpu < units.size() * node.cpus_per_unit; ++cpu) {
    if (units[cpu / node.cpus_per_unit] == Use::kPicked) cpus.Append(cpu);
  }
  return cpus;
}

// The units that the fewest other jobs have.
IndexSet PickSharedCpus(const NodeLayout& node, int64_t count,
                        const std::vector<Neighbour>& neighbours) {
  std::vector<uint32_t> cpus(
      static_cast<size_t>(node.pools * node.UnitsPerPool() * node.cpus_per_unit));
  std::iota(cpus.begin(), cpus.end(), 0);
  std::vector<int> tenants(cpus.size());
  for (const Neighbour& neighbour : neighbours) {
    neighbour.held->cpus.ForEach([&](uint32_t cpu) {
      if (!neighbour.suspended && cpu < cpus.size()) ++tenants[cpu / node.cpus_per_unit];
    });
  }
  std::ranges::stable_sort(cpus, {},
                           [&](uint32_t cpu) { return tenants[cpu / node.cpus_per_unit]; });
  cpus.resize(static_cast<size_t>(count));
  return IndexSet::From(std::move(cpus));
}

bool IsHeld(const Gres& gres, uint32_t device, const std::vector<Neighbour>& neighbours) {
  return std::ranges::any_of(neighbours, [&](const Neighbour& neighbour) {
    return std::ranges::any_of(neighbour.held->gres, [&](const GresAllocation& held) {
      return held.name == gres.name && held.devices.Contains(device);
    });
  });
}

}  // namespace

NodeAllocation AssignIds(const Layout& layout, const Share& share,
                         const std::vector<Neighbour>& neighbours) {
  const Node& node = layout.cluster().nodes[share.node];
  const NodeLayout& columns = layout.node(share.node);
  const int64_t shared = columns.SharedCpus(share.amounts);
  NodeAllocation result{.node = node.name,
                        .tasks = share.tasks,
                        .usable_cpus = share.usable_cpus,
                        .cpus = shared > 0 ? PickSharedCpus(columns, shared, neighbours)
                                           : PickCpus(columns, share, neighbours),
                        .memory = share.memory,
                        .shared = shared > 0};
  for (size_t i = 0; i < node.gres.size(); ++i) {
    const Gres& gres = node.gres[i];
    GresAllocation held{gres.name, gres.type, share.amounts[columns.GresColumn(i)], {}};
    if (held.count == 0) continue;
    for (const uint32_t device : gres.devices) {
      if (held.devices.size() < held.count && !IsHeld(gres, device, neighbours))
        held.devices.Append(device);
    }
    result.gres.push_back(std::move(held));
  }
  return result;
}

}  // namespace weft
