// Holds back the launch of each script and step until its owner has been looked up, and lets all
// other orders pass.
#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "node/step_table.h"

namespace weft {

struct LaunchVerdict {
  enum class Kind : uint8_t { kGo, kWait, kRefuse };
  Kind kind = Kind::kGo;
  std::string cause;  // Why the launch is refused.
  Remedy remedy = Remedy::kNone;
};

// Orders for one step stay in sequence, and so do the launches of one user's scripts.
class LaunchQueue {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;
  // Decides whether a launch may go ahead. It may add the owner's entry to the launch.
  using Check = absl::FunctionRef<LaunchVerdict(Order& launch, TimePoint queued_at)>;

  // Adds to `actions` what need not wait. An order to stop a step that waits here ends that step at
  // once.
  void Add(Order order, TimePoint now, AgentActions& actions);
  // Adds to `actions` the orders that may now go, and a report for each launch that is refused.
  void Advance(Check check, AgentActions& actions);
  bool empty() const { return waiting_.empty(); }

 private:
  struct Waiting {
    std::vector<Order> orders;  // The launch, and those that came after it.
    TimePoint queued_at;
  };

  std::map<uint64_t, Waiting> waiting_;  // By order of arrival.
  std::map<StepId, uint64_t> arrivals_;
  uint64_t last_arrival_ = 0;
};

}  // namespace weft
