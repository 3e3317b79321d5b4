// An agent's decisions: what to start, what to refuse, and what to report again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/orders.h"

namespace weft {

// What the agent is to do next.
struct Duties {
  std::vector<Order> orders;  // To carry out, in order.
  std::vector<Report> reports;
};

// A run stays here from its launch until the controller has its end on disk, so an order that is
// repeated starts nothing twice, and a report that is lost is sent again.
class StepTable {
 public:
  // `epoch` is the latest that an earlier agent saw.
  explicit StepTable(uint64_t epoch = 0) : epoch_(epoch) {}
  uint64_t epoch() const { return epoch_; }

  // A run found in the spool, with its result if it has ended.
  void Adopt(StepId step_id, std::optional<StepResult> result);

  Duties Accept(Order order);
  Duties Ended(StepId step_id, StepResult result, Remedy remedy = Remedy::kNone);

  // For each new connection: the hello's runs, and the reports that follow it.
  std::vector<StepId> Known() const;
  std::vector<Report> Unacknowledged() const;

 private:
  struct Entry {
    std::optional<StepResult> result;
    Remedy remedy = Remedy::kNone;
    std::vector<Order> deferred;  // Its launch, and what followed, while an earlier attempt runs.
  };

  bool EarlierAttemptRuns(StepId step_id) const;

  std::map<StepId, Entry> steps_;
  uint64_t epoch_;
};

}  // namespace weft
