// Gives a script or an srun step the mount namespace and scratch space that the job's extern step
// holds.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "exec/task.h"
#include "os/file.h"

namespace weft {

// The extern step removes nothing for as long as this object exists.
class JobNamespace {
 public:
  // Waits until the extern step is ready. Does nothing if the extern step has no shepherd.
  absl::Status Join(const spool::ShepherdSpec& spec);
  // Gives a task on this node its view of the file systems, and its TMPDIR.
  void ApplyTo(const std::string& node, Task& task) const;

 private:
  struct NodeSpace {
    std::string temporary_directory;
    std::optional<MountSpace> mounts;
  };
  Fd extern_step_;
  std::map<std::string, NodeSpace> spaces_;
};

}  // namespace weft
