// The KEY=VALUE words of `scontrol create reservation` and of its update.
#pragma once

#include <string>
#include <vector>

#include "config/keys/key_table.h"
#include "model/reservation.h"

namespace weft {

// Which nodes, cores and generic resources a reservation should have. If nothing is set, it keeps
// the ones it has.
struct Wanted {
  std::string nodes;
  uint32_t node_count = 0;
  uint32_t cores = 0;
  uint32_t cpus = 0;
  uint32_t cpus_per_node = 0;
  // The names are in lower case. Those with a type come first, and do not count towards the others.
  std::vector<ResourceCount> gres;
  std::vector<ResourceCount> gres_per_node;
  bool whole_partition = false;
  bool operator==(const Wanted&) const = default;
};

struct ReservationDraft {
  Reservation reservation;
  Wanted wanted;
  bool skips = false;  // It is to move on to its next occurrence.
};

// Applies the settings to `before`. For a new reservation, `before` has no times set.
absl::StatusOr<ReservationDraft> ReadReservation(Reservation before,
                                                 const std::vector<Setting>& settings, Time now);

KeyList ReservationKeyList();

}  // namespace weft
