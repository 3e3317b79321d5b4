#include "model/reservation.h"

#include <algorithm>

#include "base/hostlist.h"

namespace weft {

std::string Reservation::HostList() const {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), &ReservedNode::name);
  return FoldHostList(names);
}

std::vector<ResourceCount> Reservation::GresCounts() const {
  std::vector<ResourceCount> counts;
  for (const ReservedNode& node : nodes) {
    for (const GresAllocation& each : node.gres)
      AddResource(counts, {each.name, each.type, each.count});
  }
  return counts;
}

Window Reservation::After(Window window, absl::TimeZone zone) const {
  constexpr std::chrono::hours kHour(1);
  if (recurrence == Recurrence::kHourly) return {window.start + kHour, window.end + kHour};
  const absl::CivilSecond from =
      absl::ToCivilSecond(absl::FromUnixSeconds(UnixSeconds(window.start)), zone);
  const auto suits = [this](absl::CivilDay day) {
    const bool weekend = absl::GetWeekday(day) >= absl::Weekday::saturday;
    return recurrence != (weekend ? Recurrence::kWeekdays : Recurrence::kWeekends);
  };
  absl::CivilDay day = absl::CivilDay(from) + (recurrence == Recurrence::kWeekly ? 7 : 1);
  while (!suits(day)) ++day;
  const absl::CivilSecond civil(day.year(), day.month(), day.day(), from.hour(), from.minute(),
                                from.second());
  const Time next = FromUnixSeconds(absl::ToUnixSeconds(absl::FromCivil(civil, zone)));
  return {next, next + (window.end - window.start)};
}

std::vector<Window> Reservation::Windows(absl::TimeZone zone) const {
  constexpr size_t kPlanned = 64;
  std::vector<Window> windows = {{start, end_floats ? kNever : end}};
  if (recurrence == Recurrence::kOnce) return windows;
  while (windows.size() < kPlanned) windows.push_back(After(windows.back(), zone));
  windows.back().end = kNever;
  // A change to summer time can push one window into the next.
  for (size_t i = 0; i + 1 < windows.size(); ++i)
    windows[i].end = std::min(windows[i].end, windows[i + 1].start);
  return windows;
}

const Reservation* FindReservation(const Reservations& reservations, Text name) {
  const auto found = std::ranges::find_if(reservations, [name](const Reservation& each) {
    return !each.is_lease && each.name == name;
  });
  return found == reservations.end() ? nullptr : &*found;
}

}  // namespace weft
