// Changes of state of jobs, as they are stored and watched.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"

namespace weft {

struct JobEvent {
  uint64_t cursor = 0;  // Counts the cluster's events from 1. It is set as they are read.
  Time time;
  JobId id;
  JobId array_id;
  IndexSet array_tasks;
  JobState state = JobState::kPending;
  uint32_t attempt = 0;
  Uid uid;
  std::string user;
  std::string account;
  std::string name;
  std::string nodes;  // As it starts or resumes.
  int32_t exit_code = 0;
  int32_t signal = 0;
};

// For a job that has just come into its state.
JobEvent EventOf(const Job& job, Time now);
// As much of the job as the event tells.
Job JobOf(const JobEvent& event);

struct WatchRequest {
  std::optional<uint64_t> after;  // A cursor. Missing: from now on.
  std::vector<std::string> jobs;
  std::vector<Uid> users;
  bool follow = false;
};

struct JobEvents {
  std::vector<JobEvent> events;
  uint64_t cursor = 0;  // Of the last event that was looked at, matching or not.
};

}  // namespace weft
