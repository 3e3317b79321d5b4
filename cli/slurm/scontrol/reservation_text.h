// Reservations as scontrol and sinfo show them.
#pragma once

#include "cli/slurm/scontrol/show.h"
#include "model/views.h"

namespace weft {

Record ReservationRecord(const ClusterView& cluster, const Reservation& reservation);
// `sinfo --reservation`
void PrintReservations(const ClusterView& cluster, bool with_header);

}  // namespace weft
