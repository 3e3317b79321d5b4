// The poll loop of a shepherd.
#pragma once

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include "os/file.h"

namespace weft {

// What one turn of the loop waits for.
class Poller {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

  // A negative descriptor is left out.
  void Watch(int fd, int events, std::function<void()> handler);
  void WakeAt(Clock::time_point time) { deadline_ = std::min(deadline_, time); }
  // Calls the handlers in the order in which they were given.
  void Wait();

 private:
  std::vector<pollfd> sources_;
  std::vector<std::function<void()>> handlers_;
  Clock::time_point deadline_ = kNoDeadline;
};

// Blocks the signals that a shepherd acts on, and returns a descriptor that is readable when one
// has come.
Fd WatchSignals();
// Reads all pending signals. Returns true if one of them asks the shepherd to end.
bool TakeStopSignal(const Fd& signals);

}  // namespace weft
