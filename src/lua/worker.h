// A weft-lua process, and the socket to it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/cluster.h"
#include "os/file.h"

namespace weft {

// Where a script runs.
struct LuaSurroundings {
  std::vector<std::string> environment;
  // The script works in the user's directory, on the user's standard streams. Otherwise it works in
  // "/", and all that it prints goes to this process's standard error.
  bool in_users_command = false;
};

class LuaWorker {
 public:
  // When a wait for the process ends.
  struct Deadline {
    std::chrono::steady_clock::time_point time;
    std::function<bool()> is_cancelled;  // May be null.
  };

  static absl::StatusOr<std::unique_ptr<LuaWorker>> Start(const LuaSettings& limits,
                                                          const LuaSurroundings& surroundings);
  LuaWorker(const LuaWorker&) = delete;
  LuaWorker& operator=(const LuaWorker&) = delete;
  ~LuaWorker();

  // These fail with DeadlineExceeded, with Cancelled, or with Unavailable if the process has ended.
  // The worker is of no use after a failure.
  absl::Status Send(Text message, const Deadline& deadline);
  absl::StatusOr<std::string> Receive(const Deadline& deadline);

  // Whether an idle worker's process is gone.
  bool HasEnded() const;
  // Kills the process and all that it has started. Returns how it had ended, as in "was killed by
  // signal 11".
  std::string Kill();

 private:
  LuaWorker(pid_t pid, Fd socket) : pid_(pid), socket_(std::move(socket)) {}

  absl::Status Await(int16_t events, const Deadline& deadline);
  // Reads until `unread_` has at least `size` bytes.
  absl::Status Fill(size_t size, const Deadline& deadline);

  pid_t pid_;  // Zero once it is killed.
  Fd socket_;
  std::string unread_;
};

}  // namespace weft
