// Mount namespaces. All of this is for programs with one thread.
#pragma once

#include <string>
#include <vector>

#include "os/file.h"

namespace weft {

// Keeps a mount namespace, and the root directory within it, open.
class MountSpace {
 public:
  static absl::StatusOr<MountSpace> Current() { return Open("/proc/self/ns/mnt", "/"); }
  static absl::StatusOr<MountSpace> Open(const std::string& namespace_path,
                                         const std::string& root_path);
  absl::Status Enter() const;

  // The paths through which another root process can open the namespace and its root.
  std::string NamespacePath() const;
  std::string RootPath() const;

 private:
  Fd namespace_;
  Fd root_;
};

// The host's later mounts reach the new namespace, and none of its own reaches the host.
absl::Status UnshareMounts();
bool CanUnshareMounts();

// The rest are for a process that has unshared. What lies at `kept` stays in view even below the
// new mount.
absl::Status MountSharedMemory(const std::vector<std::string>& kept);
// Makes `source` appear at `target`. If there is no such folder, none is made on the host: its
// parent is covered by a mirror that has the folder. The mirror is built in the new folder `stage`.
absl::Status MountAt(const std::string& source, const std::string& target, const std::string& stage,
                     const std::vector<std::string>& kept);

}  // namespace weft
