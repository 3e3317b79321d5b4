// Collects the signs of life that the AttendJob calls of srun and salloc give.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "core/jobs/client_keepalive.h"

namespace weft {

// The engine takes the signs when it runs a batch anyway, so no call causes a batch of its own.
// Any thread may use this class. Its times are those of SinceBoot.
class AttendCalls {
 public:
  using Uptime = std::chrono::milliseconds;

  void NoteBegun(JobId job, ClientSign::Kind kind);
  void NoteEnded(JobId job, ClientSign::Kind kind, Uptime now);
  // One sign for each job and kind that has a call open, or had one since signs were last taken.
  std::vector<ClientSign> TakeSigns(Uptime now);

 private:
  struct Calls {
    int open = 0;
    Uptime last_ended{};
  };

  std::mutex mutex_;
  std::map<std::pair<JobId, ClientSign::Kind>, Calls> calls_;
};

}  // namespace weft
