// Shepherds are forked from one idle weft-shepherd, which costs a third of what it does to start
// the program anew. They are the agent's children all the same.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "exec/step_folder.h"

namespace weft {

// The idle one's argument, before its padding.
inline constexpr Text kSpawnerArgument = "--spawn";

// The agent's end. The idle shepherd is started when it is needed, and ends with the agent.
class Spawner {
 public:
  Spawner(std::string program, size_t spool_length)
      : program_(std::move(program)), spool_length_(spool_length) {}

  // Does not wait for the shepherd. If there is to be none, the control pipe closes. `data` may be
  // closed.
  absl::Status Spawn(const StepFolder& folder, const Fd& control, const Fd& data);
  // Kills the idle shepherd if it has been stopped, and says whether it did. The control pipes of
  // the runs that waited for it then close.
  bool KillIfStopped();

 private:
  absl::Status Start();
  // False once it has ended, after which its process id may be another's.
  bool IsAlive() const;

  std::string program_;
  size_t spool_length_;
  Fd socket_;
  pid_t pid_ = 0;
};

// The other end. Returns in each new shepherd with its folder, which then stands in `argument` for
// ps to show; and with nothing once the agent is gone.
std::optional<StepFolder> ForkShepherds(
    std::span<char> argument,
    absl::FunctionRef<void(const StepFolder&, const absl::Status&)> cannot_fork);

}  // namespace weft
