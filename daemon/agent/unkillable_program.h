// Runs the site's UnkillableStepProgram for each step that has a process that could not be killed.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <vector>

#include "daemon/agent/host.h"

namespace weft {

// The program runs beside the agent and writes to its log. Nothing waits for it.
class UnkillableProgram {
 public:
  // Call them with the label and the result of each step.
  void NoteLaunch(StepId step_id, const std::string& label) { labels_[step_id] = label; }
  void NoteResult(StepId step_id, const StepResult& result);
  // Starts the runs that are due, once the host has its setup, and kills those that take too long.
  void Advance(const Host& host);

 private:
  using Clock = std::chrono::steady_clock;

  struct Due {
    StepId step_id;
    std::string node;
    std::string label;  // Empty for a hook or an extern step, or if an earlier agent launched it.
  };

  std::map<StepId, std::string> labels_;

  std::vector<Due> due_;
  struct Run {
    JobId job;
    Clock::time_point deadline;
  };
  std::map<pid_t, Run> runs_;
};

}  // namespace weft
