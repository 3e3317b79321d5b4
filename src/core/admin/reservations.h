// Makes, changes and ends reservations and leases.
#pragma once

#include <string>

#include "state/state.h"

namespace weft {

// Returns its name.
absl::StatusOr<std::string> EditReservation(State& state, const Caller& caller,
                                            const ReservationEdit& edit);
absl::Status EditLease(State& state, const Caller& caller, const LeaseEdit& edit);

// The first start or end after `time`, or kNever.
Time NextReservationChange(const Reservations& reservations, Time time);
// Moves on those that recur, and drops those that are over.
void AdvanceReservations(State& state);
// When a job that runs in a reservation now is ended. kNoTime for any other.
Time CutoffOf(const Snapshot& live, const Job& job);

}  // namespace weft
