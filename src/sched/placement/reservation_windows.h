// Reservations in the form that the resource plan uses.
#pragma once

#include <vector>

#include "model/reservation.h"
#include "sched/placement/layout.h"

namespace weft {

struct ReservationWindows {
  std::vector<Window> windows;
  // What is reserved. Empty for a node lease, which is enforced through each job's NodeAccess.
  Claim held;
  bool maintenance = false;
  ReservationId id = 0;
  bool flex = false;
  bool any_nodes = false;
  Duration max_start_delay{};

  bool HasAsGuest(const Entitlement& job) const {
    return job.reservation_id == 0 && IsWithinStartDelay(job.vacate_time, max_start_delay);
  }
};

// What a reservation holds of one node, in the node's columns.
Amounts ReservedAmounts(const Layout& layout, NodeIndex index, const ReservedNode& reserved);

// One entry for each reservation, in the same order.
std::vector<ReservationWindows> WindowsOf(const Layout& layout, const Reservations& reservations);
// A fingerprint of the name, so an id does not change as other reservations come and go. The core
// refuses to create two reservations with the same id. The empty name has the id zero.
ReservationId ReservationIdOf(Text name);
// Null if there is none. Node leases are not found.
const Reservation* FindReservationById(const Reservations& reservations, ReservationId id);
// The reservation's nodes that exist in the cluster, in ascending order.
std::vector<NodeIndex> NodesOf(const Cluster& cluster, const Reservation& reservation);
TresValues TresOf(const Cluster& cluster, const Reservation& reservation);

}  // namespace weft
