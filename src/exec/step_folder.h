// The spool folder through which an agent and one shepherd talk, and which outlasts either.
//
//   spec     What to run. The shepherd removes it before it starts anything.
//   script   The batch script, or an empty file for a step. It belongs to the user.
//   control  A named pipe for commands. It has a reader for exactly as long as the shepherd lives.
//   data     A socket. Through a step's the agent relays srun; at a keeper's, shepherds call.
//   sweep    For a keeper: the spec of the shepherd that clears up if the first one dies.
//   gpus     For a keeper: the agent's samples.
//   result   Written once every process is gone.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/strong.h"
#include "os/file.h"
#include "weft/agent/spool.pb.h"

namespace weft {

// The descriptor on which a shepherd inherits the control pipe.
inline constexpr int kControlFd = 3;
// And a step's shepherd the listening socket.
inline constexpr int kDataFd = 4;

class StepFolder {
 public:
  explicit StepFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string ScriptPath() const { return path_ + "/script"; }

  std::string DataPath() const { return path_ + "/data"; }

  std::string GpusPath() const { return path_ + "/gpus"; }

  // For the agent. Create returns the shepherd's end of the pipe.
  absl::StatusOr<Fd> Create(const spool::ShepherdSpec& spec, Text script) const;
  absl::StatusOr<Fd> Listen() const;
  // The shepherd's end of the pipe, for one that is to clear up.
  absl::StatusOr<Fd> Reopen() const;
  // Whose run it is.
  absl::StatusOr<Uid> Owner() const;
  // The agent's end of the pipe, which polls as an error once the shepherd is gone. Fails if it
  // is gone already.
  absl::StatusOr<Fd> OpenControl() const;
  // Meaningful once there is no shepherd.
  bool WasStarted() const;
  std::optional<v1::RunResult> ReadResult() const;
  void Remove() const;

  // For the shepherd.
  absl::StatusOr<spool::ShepherdSpec> TakeSpec() const;

  absl::Status WriteResult(const v1::RunResult& result) const;

 private:
  std::string path_;
};

// A shepherd locks its control pipe, by which any agent can learn its process id.
void ClaimControl(int control);
// Zero if there is no shepherd yet, or if it is of a release that took no lock.
pid_t ShepherdOf(int control);
bool HasUnreadCommands(int control);

// A command is one write, short enough to be atomic.
absl::Status SendCommand(int control, const spool::ShepherdCommand& command);
// Nothing if none is waiting.
std::optional<spool::ShepherdCommand> ReceiveCommand(int control);

}  // namespace weft
