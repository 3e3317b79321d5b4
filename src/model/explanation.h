// Why a job waits, or why it ended.
#pragma once

#include <string>
#include <vector>

#include "model/job.h"

namespace weft {

struct Finding {
  // "why", "root", "holder", "place", "priority", "start", "end", "sooner", "advice", "log" or
  // "warning". Those after "root" are about the job that it names, at the head of a chain of
  // dependencies.
  std::string topic;
  std::string text;
  Time time;  // If it is set, it ends the sentence. The reader knows in which zone to show it.
};

struct Explanation {
  std::string job;  // Its label.
  std::string name;
  JobState state = JobState::kPending;
  std::string reason;   // As squeue shows it.
  uint32_t others = 0;  // Further records of its array with that state and reason.
  std::vector<Finding> findings;
};

}  // namespace weft
