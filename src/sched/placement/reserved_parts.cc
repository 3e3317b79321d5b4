#include "sched/placement/reserved_parts.h"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

// The window that `time` is in, or else the next one. Null after the last.
const Window* WindowFrom(const ReservationWindows& reservation, Time time) {
  const auto found = std::ranges::upper_bound(reservation.windows, time, {}, &Window::end);
  return found == reservation.windows.end() ? nullptr : &*found;
}

bool IsActiveAt(const ReservationWindows& reservation, Time time) {
  const Window* window = WindowFrom(reservation, time);
  return window != nullptr && window->start <= time;
}

}  // namespace

void ReservedParts::Add(const ReservationWindows& reservation, const Amounts& reserved,
                        Columns own_columns, bool overflows) {
  parts_.push_back({&reservation, reserved, std::move(own_columns), overflows, Timeline(reserved)});
}

void ReservedParts::Take(ReservationId id, Time from, Time to, AmountsView amounts) {
  for (Part& part : parts_) {
    if (part.reservation->id == id) part.left.Take(from, to, amounts);
  }
}

void ReservedParts::Give(ReservationId id, Time from, Time to, AmountsView amounts) {
  for (Part& part : parts_) {
    if (part.reservation->id == id) part.left.Give(from, to, amounts);
  }
}

Amounts ReservedParts::At(const Timeline& whole, ReservationId id, Time time) const {
  const AmountsView all = whole.At(time);
  Amounts free(all.begin(), all.end());
  Amounts in_maintenance(all.size());
  const Part* own = nullptr;
  for (const Part& part : parts_) {
    if (part.reservation->id == id) {
      own = &part;
    } else if (IsActiveAt(*part.reservation, time)) {
      const AmountsView left = part.left.At(time);
      for (size_t i = 0; i < all.size(); ++i) {
        free[i] -= std::max<int64_t>(left[i], 0);
        in_maintenance[i] += part.reservation->maintenance ? part.reserved[i] : 0;
      }
    }
  }
  // A job that is confined to its reservation may overrun the reservation's end.
  if (own != nullptr && (!own->overflows || IsActiveAt(*own->reservation, time))) {
    const AmountsView left = own->left.At(time);
    for (size_t i = 0; i < all.size(); ++i) {
      const int64_t inside = left[i] - (own->reservation->maintenance ? 0 : in_maintenance[i]);
      if (own->own_columns[i]) free[i] = own->overflows ? std::max(free[i], inside) : inside;
    }
  }
  for (size_t i = 0; i < all.size(); ++i) free[i] = std::min(all[i], std::max<int64_t>(free[i], 0));
  return free;
}

Time ReservedParts::NextChange(const Timeline& whole, Time time) const {
  Time next = whole.NextChange(time);
  for (const Part& part : parts_) {
    next = std::min(next, part.left.NextChange(time));
    if (const Window* window = WindowFrom(*part.reservation, time))
      next = std::min(next, window->start > time ? window->start : window->end);
  }
  return next;
}

Amounts ReservedParts::Least(const Timeline& whole, ReservationId id, Time from, Time to,
                             size_t vital) const {
  if (parts_.empty()) return whole.Least(from, to);
  Amounts least = At(whole, id, from);
  const auto is_used_up = [&least, vital] {
    return vital > 0 &&
           std::ranges::all_of(AmountsView(least).first(vital), [](int64_t n) { return n <= 0; });
  };
  for (Time time = NextChange(whole, from); time < std::min(to, kNever) && !is_used_up();
       time = NextChange(whole, time)) {
    const Amounts free = At(whole, id, time);
    for (size_t i = 0; i < least.size(); ++i) least[i] = std::min(least[i], free[i]);
  }
  return least;
}

Time ReservedParts::NextWindow(const Timeline& whole, ReservationId id, Time from, Duration length,
                               Enough enough) const {
  if (parts_.empty()) return whole.NextWindow(from, length, enough);
  for (Time time = from; time < kNever && time < from + length;) {
    const Time end = NextChange(whole, time);
    if (!enough(At(whole, id, time))) from = end;
    time = end;
  }
  return from;
}

}  // namespace weft
