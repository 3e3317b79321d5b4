#include "query/unreserved.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

namespace weft {
namespace {

// Leaves out the last window of a recurring reservation, which never ends.
std::vector<Window> WithoutEndless(std::vector<Window> windows) {
  if (windows.size() > 1) windows.pop_back();
  return windows;
}

void KeepLesser(const Amounts& other, Amounts& least) {
  for (size_t i = 0; i < least.size(); ++i) least[i] = std::clamp<int64_t>(other[i], 0, least[i]);
}

}  // namespace

Unreserved::Unreserved(const Snapshot& live, const Reservation& reservation, Time now)
    : layout_(*live.layout),
      windows_(WithoutEndless(reservation.Windows(live.cluster().settings.zone))),
      resources_(live.layout) {
  for (Window& window : windows_) window.start = std::max(window.start, now);
  std::vector<ReservationWindows> windows = WindowsOf(*live.layout, *live.reservations);
  for (size_t i = 0; i < windows.size(); ++i) {
    const Reservation& other = (*live.reservations)[i];
    const bool may_overlap =
        reservation.maintenance || reservation.overlaps || other.maintenance || other.overlaps;
    if (other.is_lease && !may_overlap)
      std::ranges::copy(NodesOf(live.cluster(), other), std::inserter(leased_, leased_.end()));
    windows[i].windows = may_overlap || other.name == reservation.name
                             ? std::vector<Window>()
                             : WithoutEndless(windows[i].windows);
  }
  resources_ = ResourcePlan(live.layout, std::move(windows));
  for (const Job* job : live.StartedJobs()) {
    const bool is_guest =
        job->request->reservation.empty() &&
        IsWithinStartDelay(job->request->vacate_time, reservation.max_start_delay);
    if (!reservation.ignores_jobs && !is_guest && job->request->reservation != reservation.name)
      resources_.Take(ClaimOf(live, *job), kNoTime, ExpectedEnd(*job, now));
  }
}

Amounts Unreserved::On(NodeIndex index) const {
  const NodeLayout& node = layout_.node(index);
  Amounts least = node.capacity;
  for (const Window& window : windows_)
    KeepLesser(resources_.Least(index, {}, window.start, window.end), least);
  return leased_.contains(index) || node.HasSharers(least) ? Amounts(least.size()) : least;
}

bool Unreserved::HasRoomFor(NodeIndex index, const ReservedNode& part) const {
  return std::ranges::equal(ReservedAmounts(layout_, index, part), On(index), std::less_equal());
}

Amounts Unreserved::Licenses() const {
  Amounts least = layout_.LicenseAmounts(layout_.cluster().settings.licenses);
  for (const Window& window : windows_)
    KeepLesser(resources_.LeastLicenses(0, window.start, window.end), least);
  return least;
}

}  // namespace weft
