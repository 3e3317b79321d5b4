// Which running jobs to take out of the way of another, for the least lost work.
#pragma once

#include <optional>
#include <vector>

#include "sched/placement/resource_plan.h"

namespace weft {

struct Candidate {
  JobId id;
  Claim freed;  // What preempting it would free.
  Time until;   // Until when the ledger has that as taken.
  double loss = 0;
};

struct Eviction {
  Booking booking;
  std::vector<JobId> victims;  // None of them could be spared.
};

// Nothing if the job would not fit at `start` even without all the candidates. The loss is the
// least possible for a job of one node with up to a dozen candidates on each, and otherwise is
// searched for greedily. Leaves the ledger as it was.
std::optional<Eviction> ChooseVictims(ResourcePlan& resources, const Layout& layout,
                                      const Shape& shape, std::vector<Candidate> candidates,
                                      Time start, const ExcludedGres& excluded);

}  // namespace weft
