// Mount namespaces. All of this is for programs with one thread.
#pragma once

#include <string>
#include <vector>

#include "os/file.h"

namespace weft {

// A hold on a namespace, and on the root directory within it.
class MountSpace {
 public:
  static absl::StatusOr<MountSpace> Current() { return Open("/proc/self/ns/mnt", "/"); }
  static absl::StatusOr<MountSpace> Open(const std::string& namespace_path,
                                         const std::string& root_path);
  absl::Status Enter() const;

  // By which another process of root's can open it.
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
// parent is replaced by a likeness that has one, built at the new folder `stage`.
absl::Status MountAt(const std::string& source, const std::string& target, const std::string& stage,
                     const std::vector<std::string>& kept);

}  // namespace weft
