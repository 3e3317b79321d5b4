#include "sched/placement/reserved_parts.h"

#include <algorithm>
#include <span>
#include <utility>

namespace weft {
namespace {

// Where a walk through time stands in one timeline.
struct TimelineCursor {
  const Timeline* timeline;
  AmountsView row;
  Time end = kNoTime;  // Of the segment.

  void MoveTo(Time time) {
    if (time < end) return;
    row = timeline->At(time);
    end = timeline->NextChange(time);
  }
};

// The window that `time` is in, if any, and all later ones.
std::span<const Window> WindowsFrom(const ReservationWindows& reservation, Time time) {
  return {std::ranges::upper_bound(reservation.windows, time, {}, &Window::end),
          reservation.windows.end()};
}

}  // namespace

// Goes forward through the periods in which nothing changes.
class ReservedParts::Walk {
 public:
  Walk(const ReservedParts& parts, const Timeline& whole, const Entitlement& job, Time from)
      : whole_{&whole}, id_(job.reservation_id) {
    for (const Part& part : parts.parts_) {
      if (!part.reservation->HasAsGuest(job))
        cursors_.push_back({&part, {&part.left}, WindowsFrom(*part.reservation, from)});
    }
    MoveTo(from);
  }

  Time end() const { return end_; }
  void Next() { MoveTo(end_); }

  // What is free for the job in this period. The view is valid until the next call.
  AmountsView Free() {
    const AmountsView all = whole_.row;
    free_.assign(all.begin(), all.end());
    int64_t* const free = free_.data();
    const Cursor* own = nullptr;
    for (const Cursor& cursor : cursors_) {
      if (cursor.part->reservation->id == id_) {
        own = &cursor;
      } else if (cursor.is_active) {
        for (size_t i = 0; i < all.size(); ++i) free[i] -= std::max<int64_t>(cursor.left.row[i], 0);
      }
    }
    // A job that is confined to its reservation may overrun the reservation's end.
    if (own != nullptr && (!own->part->overflows || own->is_active)) {
      for (size_t i = 0; i < all.size(); ++i) {
        if (!own->part->own_columns[i]) continue;
        const int64_t inside =
            own->left.row[i] - (own->part->reservation->maintenance ? 0 : InMaintenance(i));
        free[i] = own->part->overflows ? std::max(free[i], inside) : inside;
      }
    }
    for (size_t i = 0; i < all.size(); ++i)
      free[i] = std::min(all[i], std::max<int64_t>(free[i], 0));
    return {free, all.size()};
  }

 private:
  struct Cursor {
    const Part* part;
    TimelineCursor left;
    std::span<const Window> windows;  // Those that have not ended.
    bool is_active = false;
  };

  void MoveTo(Time time) {
    whole_.MoveTo(time);
    end_ = whole_.end;
    for (Cursor& cursor : cursors_) {
      cursor.left.MoveTo(time);
      end_ = std::min(end_, cursor.left.end);
      std::span<const Window>& windows = cursor.windows;
      while (!windows.empty() && windows.front().end <= time) windows = windows.subspan(1);
      cursor.is_active = !windows.empty() && windows.front().start <= time;
      if (!windows.empty())
        end_ = std::min(end_, cursor.is_active ? windows.front().end : windows.front().start);
    }
  }

  int64_t InMaintenance(size_t column) const {
    int64_t amount = 0;
    for (const Cursor& cursor : cursors_)
      amount += cursor.is_active && cursor.part->reservation->maintenance
                    ? cursor.part->reserved[column]
                    : 0;
    return amount;
  }

  TimelineCursor whole_;
  ReservationId id_;
  absl::InlinedVector<Cursor, 4> cursors_;
  Time end_;
  Amounts free_;
};

void ReservedParts::Add(const ReservationWindows& reservation, const Amounts& reserved,
                        Columns own_columns, bool overflows) {
  parts_.push_back({&reservation, reserved, std::move(own_columns), overflows, Timeline(reserved)});
}

bool ReservedParts::HasPartOf(ReservationId id) const {
  return std::ranges::any_of(parts_, [id](const Part& part) { return part.reservation->id == id; });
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

Time ReservedParts::NextChange(const Timeline& whole, Time time) const {
  return parts_.empty() ? whole.NextChange(time) : Walk(*this, whole, {}, time).end();
}

Amounts ReservedParts::Least(const Timeline& whole, const Entitlement& job, Time from, Time to,
                             size_t vital) const {
  if (parts_.empty()) return whole.Least(from, to);
  Walk walk(*this, whole, job, from);
  const AmountsView first = walk.Free();
  Amounts least(first.begin(), first.end());
  const auto is_used_up = [&least, vital] {
    return vital > 0 &&
           std::ranges::all_of(AmountsView(least).first(vital), [](int64_t n) { return n <= 0; });
  };
  while (walk.end() < std::min(to, kNever) && !is_used_up()) {
    walk.Next();
    const AmountsView free = walk.Free();
    for (size_t i = 0; i < least.size(); ++i) least[i] = std::min(least[i], free[i]);
  }
  return least;
}

Time ReservedParts::NextWindow(const Timeline& whole, const Entitlement& job, Time from, Time until,
                               Duration length, Enough enough) const {
  if (parts_.empty()) return whole.NextWindow(from, length, enough);
  for (Walk walk(*this, whole, job, from);; walk.Next()) {
    if (!enough(walk.Free())) from = walk.end();
    if (from >= until || walk.end() >= std::min(from + length, kNever)) return from;
  }
}

}  // namespace weft
