// How much of some resources is free at each moment.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "base/time.h"

namespace weft {

// One number for each resource of a timeline.
using Amounts = absl::InlinedVector<int64_t, 6>;
using AmountsView = std::span<const int64_t>;

// A step function from kNoTime to kNever, stored flat: one row of amounts for each step. Intervals
// include their start and not their end.
class Timeline {
 public:
  explicit Timeline(AmountsView capacity);

  void Take(Time from, Time to, AmountsView amounts) { Add(from, to, amounts, -1); }
  void Give(Time from, Time to, AmountsView amounts) { Add(from, to, amounts, 1); }

  AmountsView At(Time time) const { return Row(StepAt(time)); }
  // What is free throughout an interval.
  Amounts Least(Time from, Time to) const;
  // The start of the first step after `time`, or kNever.
  Time NextStep(Time time) const;

  // The first time from `from` on at which every step for `length` satisfies `enough`, or kNever.
  template <typename Predicate>
  Time NextWindow(Time from, Duration length, Predicate enough) const {
    for (size_t step = StepAt(from); step < starts_.size(); ++step) {
      const Time end = step + 1 < starts_.size() ? starts_[step + 1] : kNever;
      if (!enough(Row(step))) {
        from = end;
      } else if (end >= from + length) {
        break;
      }
    }
    return from;
  }

  size_t steps() const { return starts_.size(); }

 private:
  AmountsView Row(size_t step) const { return AmountsView(free_).subspan(step * width_, width_); }
  size_t StepAt(Time time) const;
  size_t SplitAt(Time time);
  void MergeIfSame(size_t step);
  void Add(Time from, Time to, AmountsView amounts, int sign);

  size_t width_;
  std::vector<Time> starts_;
  std::vector<int64_t> free_;
};

}  // namespace weft
