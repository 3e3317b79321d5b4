// What reservations hold of one timeline, and what that leaves to each job.
#pragma once

#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "sched/placement/reservation_windows.h"
#include "sched/placement/timeline.h"

namespace weft {

// While a reservation is active, whatever its jobs leave of its part is kept from all other jobs.
// Its own jobs may use that part even if other reservations overlap it, except for maintenance.
// Its guests may use that part too.
//
// `whole` is the timeline of which these are parts, and counts the jobs of all reservations too.
class ReservedParts {
 public:
  using Columns = absl::InlinedVector<bool, 16>;
  using Enough = absl::FunctionRef<bool(AmountsView)>;

  // The reservation's jobs take the columns in `own_columns` from its part alone, unless
  // `overflows`. They share the other columns with all jobs. The reservation must outlive this.
  void Add(const ReservationWindows& reservation, const Amounts& reserved, Columns own_columns,
           bool overflows);
  bool empty() const { return parts_.empty(); }
  bool HasPartOf(ReservationId id) const;

  // These do nothing if the reservation has no part here.
  void Take(ReservationId id, Time from, Time to, AmountsView amounts);
  void Give(ReservationId id, Time from, Time to, AmountsView amounts);

  // As Timeline's functions of the same names. Least stops early once the first `vital` columns are
  // all used up, and may then overestimate the others.
  Amounts Least(const Timeline& whole, const Entitlement& job, Time from, Time to,
                size_t vital) const;
  Time NextChange(const Timeline& whole, Time time) const;
  // If no window begins before `until`, this returns some time from `until` up to the next window.
  Time NextWindow(const Timeline& whole, const Entitlement& job, Time from, Time until,
                  Duration length, Enough enough) const;

 private:
  struct Part {
    const ReservationWindows* reservation;
    Amounts reserved;
    Columns own_columns;
    bool overflows;
    // What its jobs leave of `reserved`, whether or not it is active. Negative where they take
    // more.
    Timeline left;
  };

  class Walk;

  std::vector<Part> parts_;
};

}  // namespace weft
