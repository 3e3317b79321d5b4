// Reservations in the form that the resource plan uses.
#pragma once

#include <vector>

#include "model/reservation.h"
#include "sched/placement/layout.h"

namespace weft {

struct ReservationWindows {
  std::vector<Window> windows;
  // The reserved cores. Empty for a node lease, which is enforced through each job's NodeAccess.
  Claim cores;
  bool maintenance = false;
};

// One entry for each reservation, in the same order.
std::vector<ReservationWindows> WindowsOf(const Layout& layout, const Reservations& reservations);
ReservationId ReservationIdOf(const Reservations& reservations, Text name);
// The reservation's nodes that exist in the cluster, in ascending order.
std::vector<NodeIndex> NodesOf(const Cluster& cluster, const Reservation& reservation);
TresValues TresOf(const Cluster& cluster, const Reservation& reservation);

}  // namespace weft
