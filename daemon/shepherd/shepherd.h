// Watches over one batch script and all that it starts.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "exec/cgroup.h"
#include "os/file.h"
#include "weft/v1/spool.pb.h"

namespace weft {

// The process becomes a subreaper, so every orphan of the job is its child, with or without a
// cgroup; and the job is over exactly when it has no children left.
class Shepherd {
 public:
  explicit Shepherd(v1::ShepherdSpec spec);

  // Returns when no process of the job is left.
  v1::RunResult Run();

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status Start();
  // False once there are no children.
  bool Reap();
  void AwaitEvent();
  void Obey(const v1::ShepherdCommand& command);
  void Stop(const v1::ShepherdCommand& command);
  void SetSuspended(bool suspended);
  void Note(Text message) const;
  void Measure();

  v1::ShepherdSpec spec_;
  Cgroup job_group_;
  Cgroup step_group_;
  Fd signals_;
  Fd launch_errors_;
  pid_t script_ = 0;  // Zero once it has ended.
  bool suspended_ = false;
  std::optional<Clock::time_point> kill_at_;
  v1::RunResult result_;
};

}  // namespace weft
