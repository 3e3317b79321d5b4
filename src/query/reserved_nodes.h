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

// Fails if jobs or other reservations would leave too few of the reservation's licences.
absl::Status CheckLicensesAreFree(const Snapshot& live, const Reservation& reservation, Time now);

struct Replacements {
  std::vector<ReservedNode>
      nodes;  // All of the reservation's.
              // Otherwise some node that is unavailable has stayed for want of a spare.
  bool complete = true;
};

// Exchanges each node that is down or drained for one that can hold the same. Under REPLACE, it
// also exchanges each node that has a job for an idle one.
Replacements ReplaceUnavailableNodes(const Snapshot& live, const Reservation& reservation,
                                     Time now);

}  // namespace weft
