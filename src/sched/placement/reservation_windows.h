// Reservations as the ledger sees them.
#pragma once

#include <vector>

#include "model/reservation.h"
#include "sched/placement/layout.h"

namespace weft {

struct ReservationWindows {
  std::vector<Window> windows;
  Claim cores;  // Empty for a lease, which is kept by the shapes of jobs instead.
  bool maintenance = false;
};

// In the order of the reservations.
std::vector<ReservationWindows> WindowsOf(const Layout& layout, const Reservations& reservations);
ReservationId ReservationIdOf(const Reservations& reservations, Text name);
// Those that the cluster has, ascending.
std::vector<NodeIndex> NodesOf(const Cluster& cluster, const Reservation& reservation);
TresValues TresOf(const Cluster& cluster, const Reservation& reservation);

}  // namespace weft
