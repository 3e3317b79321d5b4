#include "sched/placement/reservation_windows.h"

#include <algorithm>

namespace weft {

Amounts ReservedAmounts(const Layout& layout, NodeIndex index, const ReservedNode& reserved) {
  const NodeLayout& node = layout.node(index);
  Amounts amounts(node.capacity.size());
  if (!reserved.gres.empty()) {
    const Allocation devices{
        .nodes = {NodeAllocation{.node = reserved.name, .gres = reserved.gres}}};
    amounts = layout.ClaimOf(devices, /*with_cpus=*/false).nodes.front().amounts;
  }
  for (size_t pool = 0; pool < node.pools; ++pool) {
    const int64_t cpus = pool < reserved.socket_cpus.size() ? reserved.socket_cpus[pool] : 0;
    amounts[pool] = reserved.socket_cpus.empty()
                        ? node.capacity[pool]
                        : std::min(DivideUp(cpus, node.cpus_per_unit), node.capacity[pool]);
  }
  return amounts;
}

std::vector<ReservationWindows> WindowsOf(const Layout& layout, const Reservations& reservations) {
  std::vector<ReservationWindows> result;
  for (const Reservation& reservation : reservations) {
    ReservationWindows& entry = result.emplace_back(
        ReservationWindows{.windows = reservation.Windows(layout.cluster().settings.zone),
                           .held = {.licenses = layout.LicenseAmounts(reservation.licenses)},
                           .maintenance = reservation.maintenance,
                           .id = ReservationIdOf(reservation.name),
                           .flex = reservation.flex,
                           .any_nodes = reservation.any_nodes,
                           .max_start_delay = reservation.max_start_delay});
    for (const ReservedNode& reserved : reservation.nodes) {
      const auto index = layout.FindNode(reserved.name);
      if (index && !reservation.is_lease)
        entry.held.nodes.push_back(
            {.node = *index, .amounts = ReservedAmounts(layout, *index, reserved)});
    }
  }
  return result;
}

ReservationId ReservationIdOf(Text name) {
  if (name.empty()) return 0;
  // FNV-1a, which unlike absl::Hash gives the same value in every process.
  constexpr uint64_t kOffsetBasis = 0xcbf29ce484222325;
  constexpr uint64_t kPrime = 0x100000001b3;
  uint64_t hash = kOffsetBasis;
  for (const char each : name) hash = (hash ^ static_cast<unsigned char>(each)) * kPrime;
  return std::max<uint64_t>(hash, 1);
}

const Reservation* FindReservationById(const Reservations& reservations, ReservationId id) {
  const auto found = std::ranges::find_if(reservations, [id](const Reservation& each) {
    return !each.is_lease && ReservationIdOf(each.name) == id;
  });
  return found == reservations.end() ? nullptr : &*found;
}

std::vector<NodeIndex> NodesOf(const Cluster& cluster, const Reservation& reservation) {
  std::vector<NodeIndex> nodes;
  for (const ReservedNode& reserved : reservation.nodes) {
    if (const auto index = cluster.FindNode(reserved.name)) nodes.push_back(*index);
  }
  std::ranges::sort(nodes);
  return nodes;
}

TresValues TresOf(const Cluster& cluster, const Reservation& reservation) {
  TresValues tres;
  for (const ReservedNode& reserved : reservation.nodes) {
    for (const uint32_t cpus : reserved.socket_cpus) AddTres(tres, kCpuTres, cpus);
    if (const auto index = cluster.FindNode(reserved.name); index && reserved.socket_cpus.empty())
      AddTres(tres, cluster.nodes[*index].Capacity(), 1);
    for (const GresAllocation& gres : reserved.gres) {
      if (!reserved.socket_cpus.empty())
        AddTres(tres, TresOf(0, Mib(), 0, {{gres.name, gres.type, gres.count}}, {}), 1);
    }
  }
  return tres;
}

}  // namespace weft
