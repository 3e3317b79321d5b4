// Detects a shepherd that is stopped or stuck. Nothing else enforces a step's time limit or ends
// its processes, so the agent has to step in.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>

#include "daemon/agent/host.h"

namespace weft {

// A shepherd that a signal has stopped is continued. If one does not act on an order to stop, the
// watchdog kills the step's processes, and if the shepherd still does not end, kills it too.
class Watchdog {
 public:
  explicit Watchdog(StepId step_id) : step_id_(step_id) {}

  // The step has been told to stop, and its processes are due to be killed after `kill_wait`.
  void NoteStop(Duration kill_wait);
  // Another shepherd has taken the place of the one that was watched.
  void NoteNewShepherd() { stopped_since_ = killed_at_ = kNotYet; }
  // Call it about once a second. `control` is the agent's end of the shepherd's pipe. Returns false
  // if the shepherd has survived SIGKILL for so long that waiting is pointless.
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
  Clock::time_point stopped_since_ = kNotYet;  // Since when it has stayed stopped despite SIGCONT.
  Clock::time_point killed_at_ = kNotYet;
  std::string fault_;
};

}  // namespace weft
