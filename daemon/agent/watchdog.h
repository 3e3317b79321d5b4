// Watches one shepherd, which alone enforces its run's limits and ends its processes, for signs
// that it no longer does.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>

#include "daemon/agent/host.h"

namespace weft {

// A shepherd that a signal has stopped is continued. If one does not act on an order to stop, its
// run's processes are killed for it; and if it does not end then, it is killed too.
class Watchdog {
 public:
  explicit Watchdog(StepId step_id) : step_id_(step_id) {}

  // The run has been told to stop, and its processes have so long until they are killed.
  void NoteStop(Duration kill_wait);
  // Another shepherd has taken the place of the one that was watched.
  void NoteNewShepherd() { stopped_since_ = killed_at_ = kNotYet; }
  // Call it about once a second. `control` is the agent's end of the shepherd's pipe. Returns false
  // when a shepherd has outlived its killing, and it is no use waiting for it.
  bool Check(const Host& host, int control);
  // Why the node should be drained. It is empty unless the shepherd had to be killed.
  const std::string& fault() const { return fault_; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNotYet = Clock::time_point::max();

  bool IsOverdue(const Host& host, Clock::time_point now) const;
  void KillProcesses(const Host& host, pid_t shepherd) const;

  StepId step_id_;
  Clock::time_point kill_at_ = kNotYet;
  Clock::time_point stopped_since_ = kNotYet;  // Without a break, in spite of SIGCONT.
  Clock::time_point killed_at_ = kNotYet;
  std::string fault_;
};

}  // namespace weft
