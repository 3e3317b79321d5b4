#include "exec/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

#include "exec/mount_space.h"
#include "exec/quota.h"
#include "os/program.h"

namespace weft {

bool Scratch::NeedsImage() const {
  return spec_.quota_bytes() > 0 && !HasProjectQuota(DirectoryOf(outer_));
}

bool Scratch::NeedsNamespace() const { return !spec_.mount().empty() || NeedsImage(); }

absl::Status Scratch::Make(const spool::Identity& owner) {
  constexpr mode_t kPassable = 0711;
  const std::string inner = Inner();
  if (mkdir(outer_.c_str(), S_IRWXU) != 0 || chmod(outer_.c_str(), kPassable) != 0)
    return SystemError(outer_);
  WEFT_RETURN_IF_ERROR(MakeDirectory(inner, S_IRWXU));
  if (NeedsImage()) {
    WEFT_ASSIGN_OR_RETURN(image_, MountImage(inner, spec_.quota_bytes(), spec_.reserve()));
  } else if (spec_.quota_bytes() > 0) {
    WEFT_RETURN_IF_ERROR(SetProjectQuota(inner, spec_.quota_bytes()));
  }
  if (!spec_.mount().empty())
    WEFT_RETURN_IF_ERROR(MountAt(inner, spec_.mount(), outer_ + "/stage",
                                 {spec_.kept_paths().begin(), spec_.kept_paths().end()}));
  const std::string seen = path();
  const bool handed_over = chmod(seen.c_str(), S_IRWXU) == 0 &&
                           (geteuid() != 0 || chown(seen.c_str(), owner.uid(), owner.gid()) == 0);
  return handed_over ? absl::OkStatus() : SystemError(seen);
}

void Scratch::Abandon() {
  if (image_) AbandonImage(std::exchange(image_, {}));
}

absl::Status Scratch::Remove() const {
  constexpr int kAttempts = 5;  // After a crash, the job may still be writing.
  struct stat facts{};
  if (lstat(outer_.c_str(), &facts) != 0 || facts.st_uid != geteuid()) return absl::OkStatus();
  if (spec_.quota_bytes() > 0 && HasProjectQuota(DirectoryOf(outer_)))
    SetProjectQuota(Inner(), 0).IgnoreError();
  rmdir(Inner().c_str());
  rmdir((outer_ + "/stage").c_str());
  if (rmdir(outer_.c_str()) == 0) return absl::OkStatus();
  absl::Status status;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    status = RunProgram({{"/bin/rm", "-rf", "--one-file-system", "--", outer_}});
    if (status.ok()) break;
    if (geteuid() != 0) RunProgram({{"/bin/chmod", "-R", "u+rwX", "--", outer_}}).IgnoreError();
  }
  return status;
}

}  // namespace weft
