// Chooses which running jobs to preempt for another, so that the least work is lost.
#pragma once

#include <optional>
#include <vector>

#include "sched/placement/resource_plan.h"

namespace weft {

struct Candidate {
  JobId id;
  Claim freed;  // What preempting the job would free.
  Time until;   // When the job's claim ends in the resource plan.
  double loss = 0;
};

struct Eviction {
  Booking booking;
  std::vector<JobId> victims;  // Minimal: the job would not fit if any one were spared.
};

// Empty if the job would not fit at `start` even without all the candidates. For a one-node job
// with at most a dozen candidates on each node, the loss is the least possible; otherwise the
// search is greedy. Leaves `plan` as it was.
std::optional<Eviction> ChooseVictims(ResourcePlan& plan, const Layout& layout, const Shape& shape,
                                      std::vector<Candidate> candidates, Time start,
                                      const ExcludedGres& excluded);

}  // namespace weft
