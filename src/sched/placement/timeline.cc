#include "sched/placement/timeline.h"

#include <algorithm>

namespace weft {
namespace {

template <typename T>
auto Position(std::vector<T>& items, size_t index) {
  return items.begin() + static_cast<ptrdiff_t>(index);
}

}  // namespace

Timeline::Timeline(AmountsView capacity)
    : width_(capacity.size()), starts_{kNoTime}, free_(capacity.begin(), capacity.end()) {}

size_t Timeline::StepAt(Time time) const {
  return static_cast<size_t>(std::ranges::upper_bound(starts_, time) - starts_.begin()) - 1;
}

Amounts Timeline::Least(Time from, Time to) const {
  size_t step = StepAt(from);
  Amounts least(Row(step).begin(), Row(step).end());
  while (++step < starts_.size() && starts_[step] < to) {
    const AmountsView row = Row(step);
    for (size_t i = 0; i < width_; ++i) least[i] = std::min(least[i], row[i]);
  }
  return least;
}

Time Timeline::NextStep(Time time) const {
  const size_t next = StepAt(time) + 1;
  return next < starts_.size() ? starts_[next] : kNever;
}

size_t Timeline::SplitAt(Time time) {
  const size_t step = StepAt(time);
  if (starts_[step] == time) return step;
  const Amounts row(Row(step).begin(), Row(step).end());
  starts_.insert(Position(starts_, step + 1), time);
  free_.insert(Position(free_, (step + 1) * width_), row.begin(), row.end());
  return step + 1;
}

void Timeline::MergeIfSame(size_t step) {
  if (step == 0 || !std::ranges::equal(Row(step - 1), Row(step))) return;
  starts_.erase(Position(starts_, step));
  free_.erase(Position(free_, step * width_), Position(free_, (step + 1) * width_));
}

void Timeline::Add(Time from, Time to, AmountsView amounts, int sign) {
  if (from >= to || amounts.empty()) return;
  const size_t first = SplitAt(from);
  const size_t last = SplitAt(to);
  for (size_t step = first; step < last; ++step) {
    for (size_t i = 0; i < width_; ++i) free_[(step * width_) + i] += sign * amounts[i];
  }
  MergeIfSame(last);
  MergeIfSame(first);
}

}  // namespace weft
