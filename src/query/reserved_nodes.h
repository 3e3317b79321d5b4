// Finds the nodes or cores for a reservation.
#pragma once

#include <vector>

#include "config/reservation_keys.h"
#include "state/snapshot.h"

namespace weft {

// Picks the nodes or cores that the draft asks for, or keeps the reservation's present ones if it
// asks for none. Fails if they are not free in all of the reservation's windows.
absl::StatusOr<std::vector<ReservedNode>> PickReservedNodes(const Snapshot& live,
                                                            const ReservationDraft& draft,
                                                            Time now);

}  // namespace weft
