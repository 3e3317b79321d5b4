// Whose jobs are on one node over time, for ExclusiveUser.
#pragma once

#include <vector>

#include "base/strong.h"
#include "base/time.h"

namespace weft {

// Two users' jobs may not be on the node at once if either job is exclusive to its user.
class NodeUsers {
 public:
  // One job's time on the node.
  struct Stay {
    Time from;
    Time to;
    Uid user;
    bool exclusive = false;
    auto operator<=>(const Stay&) const = default;
  };

  void Add(const Stay& stay);
  // Undoes an Add of an equal stay.
  void Remove(const Stay& stay);

  // The earliest time at or after `wanted.from` at which a stay of that length could begin.
  Time NextOpening(const Stay& wanted) const;
  // The first end of a stay after `time`, or kNever.
  Time NextEnd(Time time) const;

 private:
  std::vector<Stay> stays_;  // Ascending.
};

}  // namespace weft
