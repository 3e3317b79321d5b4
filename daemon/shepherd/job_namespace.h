// A shepherd's place in what its job's keeper holds.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "exec/task.h"
#include "os/file.h"

namespace weft {

// The keeper takes nothing away while this lives.
class JobNamespace {
 public:
  // Waits until the keeper is ready. Does nothing for a job without one.
  absl::Status Ask(const spool::ShepherdSpec& spec);
  // Gives a task on this node its view of the file systems, and its TMPDIR.
  void ApplyTo(const std::string& node, Task& task) const;

 private:
  struct Room {
    std::string temporary_directory;
    std::optional<MountSpace> mounts;
  };
  Fd extern_step_;
  std::map<std::string, Room> rooms_;
};

}  // namespace weft
