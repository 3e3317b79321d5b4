// Creates, changes and ends reservations and node leases.
#pragma once

#include <string>

#include "state/state.h"

namespace weft {

// Returns the reservation's name, which is generated if the edit gives none.
absl::StatusOr<std::string> EditReservation(State& state, const Caller& caller,
                                            const ReservationEdit& edit);
absl::Status EditLease(State& state, const Caller& caller, const LeaseEdit& edit);
// Brings Reservation::group_members up to date for a user who is about to submit a job.
void NoteGroupsOfSubmitter(State& state, const Caller& caller);

// The first start or end of a reservation after `time`, or kNever.
Time NextReservationChange(const Reservations& reservations, Time time);
// When PURGE_COMP next ends a reservation that no job names, or TIME_FLOAT next moves one, or
// kNever.
Time NextReservationUpkeep(const State& state);

// Moves each reservation that has ended or is to be purged to its next occurrence, or deletes it if
// it does not recur. Moves the floating ones ahead.
void AdvanceReservations(State& state);
// When a running job is stopped because its reservation has ended, ResvOverRun included. Returns
// kNoTime if the job has no reservation, or one with FLEX, or the overrun is unlimited.
Time CutoffOf(const Snapshot& live, const Job& job);

}  // namespace weft
