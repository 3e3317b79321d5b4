// Ends interactive jobs whose srun or salloc has died or fallen silent.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "daemon/controller/engine.h"

namespace weft {

class Attendance {
 public:
  explicit Attendance(Engine& engine);

  // Waits a few seconds at most for the job to leave `state`, which shows that its client is awake.
  // Without a state it waits for the job's end, which shows that the client exists. If `hung_up`
  // says so meanwhile, the job is cancelled.
  absl::Status Attend(const Caller& caller, JobId id, std::optional<JobState> state,
                      absl::FunctionRef<bool()> hung_up);
  // From now on a call that is cut off is the controller's doing, not its client's.
  void Close() { closing_ = true; }

 private:
  void End(JobAction action, JobId id);
  void Patrol();

  Engine& engine_;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  struct Signs {
    Time present;
    Time awake;
  };
  std::map<JobId, Signs> signs_;
  std::jthread patrol_;
};

}  // namespace weft
