// Ends interactive jobs whose srun or salloc has died or fallen silent.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "daemon/controller/engine.h"
#include "os/periodic.h"

namespace weft {

class ClientKeepalive {
 public:
  // A client on another host is given longer, since the way to it may be down.
  ClientKeepalive(Engine& engine, bool has_other_hosts)
      : engine_(engine), longest_absence_(has_other_hosts ? 600 : 60) {}

  // Waits a few seconds at most for the job to leave `state`, which shows that its client is awake.
  // Without a state it waits for the job's end, which shows that the client exists. If `hung_up`
  // says so meanwhile, the job is cancelled; if `cut_off` does, only the wait ends.
  absl::Status Attend(const Caller& caller, JobId id, std::optional<JobState> state,
                      absl::FunctionRef<bool()> hung_up, absl::FunctionRef<bool()> cut_off);
  // From now on a call that is cut off is the controller's doing, not its client's.
  void Close() { closing_ = true; }

 private:
  void End(JobAction action, JobId id);
  void Patrol();

  Engine& engine_;
  Duration longest_absence_;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  struct Signs {
    std::chrono::milliseconds present;
    std::chrono::milliseconds awake;
  };
  std::map<JobId, Signs> signs_;
  Periodic patrol_{Duration(2), [this] { Patrol(); }};
};

}  // namespace weft
