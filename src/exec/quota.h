// Two ways to limit the size of a folder so that df shows the limit: project quotas and loop
// images.
#pragma once

#include <string>

#include "os/file.h"

namespace weft {

// Whether the folder's file system enforces project quotas, and this process may set them.
bool HasProjectQuota(const std::string& folder);
// Makes the empty folder a project of its own. A size of zero ends the limit.
absl::Status SetProjectQuota(const std::string& folder, int64_t bytes);

bool CanMountImages();
// Mounts a new file system on the empty folder, in this process's own namespace. Its file, beside
// the folder, is unlinked, and its loop device frees itself with the mount. With `reserve` it takes
// its space on the disk at once. Returns its root.
absl::StatusOr<Fd> MountImage(const std::string& folder, int64_t bytes, bool reserve);
// Saves the kernel from writing out what is about to be thrown away.
void AbandonImage(const Fd& root);

}  // namespace weft
