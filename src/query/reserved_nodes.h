// Finds the nodes or cores for a reservation.
#pragma once

#include <vector>

#include "config/reservation_keys.h"
#include "state/snapshot.h"

namespace weft {

// Those that are wanted, or else those that the reservation has, if they are free at its times.
absl::StatusOr<std::vector<ReservedNode>> PickReservedNodes(const Snapshot& live,
                                                            const ReservationDraft& draft,
                                                            Time now);

}  // namespace weft
