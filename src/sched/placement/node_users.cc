#include "sched/placement/node_users.h"

#include <algorithm>

namespace weft {

void NodeUsers::Add(const Stay& stay) {
  stays_.insert(std::ranges::upper_bound(stays_, stay), stay);
}

void NodeUsers::Remove(const Stay& stay) {
  const auto found = std::ranges::lower_bound(stays_, stay);
  if (found != stays_.end() && *found == stay) stays_.erase(found);
}

Time NodeUsers::NextOpening(const Stay& wanted) const {
  const Duration length = wanted.to - wanted.from;
  Time start = wanted.from;
  for (const Stay& other : stays_) {
    if (other.from >= start + length) break;
    if (other.user != wanted.user && (other.exclusive || wanted.exclusive))
      start = std::max(start, other.to);
  }
  return start;
}

Time NodeUsers::NextEnd(Time time) const {
  Time next = kNever;
  for (const Stay& stay : stays_) {
    if (stay.to > time) next = std::min(next, stay.to);
  }
  return next;
}

}  // namespace weft
