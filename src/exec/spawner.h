// Shepherds are forked from one idle weft-shepherd, which costs a third as much as executing the
// program again. CLONE_PARENT makes them the agent's children.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "exec/step_folder.h"

namespace weft {

// The idle shepherd's argument. It is padded with spaces, which each fork overwrites with its
// folder.
inline constexpr Text kSpawnerArgument = "--spawn";

// The agent's end. The idle shepherd is started when it is needed, and ends with the agent.
class Spawner {
 public:
  Spawner(std::string program, size_t spool_length)
      : program_(std::move(program)), spool_length_(spool_length) {}

  // Does not wait for the shepherd. If the fork fails, the control pipe closes. `data` is empty for
  // a step without a socket.
  absl::Status Spawn(const StepFolder& folder, const Fd& control, const Fd& data);
  // Kills the idle shepherd if it has been stopped, and says whether it did. The control pipes of
  // the steps that waited for it then close.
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

// The idle shepherd's loop. In each forked shepherd it returns the step's folder, which it also
// writes over `argument` for ps to show. In the idle one it returns nothing once the agent is gone.
std::optional<StepFolder> ForkShepherds(
    std::span<char> argument,
    absl::FunctionRef<void(const StepFolder&, const absl::Status&)> cannot_fork);

}  // namespace weft
