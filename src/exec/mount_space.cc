#include "exec/mount_space.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "absl/functional/function_ref.h"

namespace weft {
namespace {

std::string PathOfOwn(const Fd& fd) { return absl::StrCat("/proc/", getpid(), "/fd/", fd.get()); }

absl::Status Mount(const std::string& source, const std::string& target, uint64_t flags,
                   const char* type = nullptr, const char* options = nullptr) {
  return mount(source.c_str(), target.c_str(), type, flags, options) == 0
             ? absl::OkStatus()
             : SystemError("cannot mount " + target);
}

absl::Status MakeWayTo(const std::string& folder) {
  const mode_t mask = umask(S_IWGRP | S_IWOTH);
  absl::Status status = MakeParents(folder + "/");
  umask(mask);
  return status;
}

absl::Status Cover(const std::string& target, const std::vector<std::string>& kept,
                   absl::FunctionRef<absl::Status()> mount_it) {
  std::vector<std::pair<std::string, Fd>> hidden;
  for (const std::string& path : kept) {
    if (!path.starts_with(target + "/")) continue;
    WEFT_ASSIGN_OR_RETURN(Fd folder, Open(path, O_PATH | O_DIRECTORY));
    hidden.emplace_back(path, std::move(folder));
  }
  WEFT_RETURN_IF_ERROR(mount_it());
  for (const auto& [path, folder] : hidden) {
    WEFT_RETURN_IF_ERROR(MakeWayTo(path));
    WEFT_RETURN_IF_ERROR(Mount(PathOfOwn(folder), path, MS_BIND));
  }
  return absl::OkStatus();
}

absl::Status Mirror(const std::string& original, const std::string& likeness) {
  struct stat facts{};
  if (lstat(original.c_str(), &facts) != 0) return SystemError(original);
  if (S_ISLNK(facts.st_mode)) {
    std::array<char, PATH_MAX + 1> target{};
    return readlink(original.c_str(), target.data(), PATH_MAX) > 0 &&
                   symlink(target.data(), likeness.c_str()) == 0
               ? absl::OkStatus()
               : SystemError(original);
  }
  if ((S_ISDIR(facts.st_mode) ? mkdir(likeness.c_str(), 0) : mknod(likeness.c_str(), S_IFREG, 0)) !=
      0)
    return SystemError(likeness);
  return Mount(original, likeness, MS_BIND | MS_REC);
}

absl::Status MountAtMissing(const std::string& source, const std::string& target,
                            const std::string& stage) {
  std::string parent = DirectoryOf(target);
  while (!Exists(parent)) parent = DirectoryOf(parent);
  const std::string prefix = parent == "/" ? "" : parent;
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectory(parent));
  WEFT_RETURN_IF_ERROR(MakeDirectory(stage, S_IRWXU));
  WEFT_RETURN_IF_ERROR(Mount("weft", stage, MS_NOSUID | MS_NODEV, "tmpfs", "mode=755"));
  WEFT_RETURN_IF_ERROR(Mount("", stage, MS_UNBINDABLE));  // Or it would be mirrored within itself.
  for (const std::string& name : names) {
    const absl::Status mirrored =
        Mirror(absl::StrCat(prefix, "/", name), absl::StrCat(stage, "/", name));
    if (!absl::IsNotFound(mirrored)) WEFT_RETURN_IF_ERROR(mirrored);
  }
  const std::string place = stage + target.substr(prefix.size());
  WEFT_RETURN_IF_ERROR(MakeWayTo(place));
  WEFT_RETURN_IF_ERROR(Mount(source, place, MS_BIND));
  WEFT_RETURN_IF_ERROR(Mount("", stage, MS_PRIVATE));
  if (chdir(stage.c_str()) != 0) return SystemError(stage);
  WEFT_RETURN_IF_ERROR(Mount(".", parent, MS_MOVE));
  return parent != "/" || chroot(".") == 0 ? absl::OkStatus() : SystemError("chroot");
}

}  // namespace

absl::StatusOr<MountSpace> MountSpace::Open(const std::string& namespace_path,
                                            const std::string& root_path) {
  MountSpace space;
  WEFT_ASSIGN_OR_RETURN(space.namespace_, weft::Open(namespace_path, O_RDONLY));
  WEFT_ASSIGN_OR_RETURN(space.root_, weft::Open(root_path, O_RDONLY | O_DIRECTORY));
  return space;
}

absl::Status MountSpace::Enter() const {
  return setns(namespace_.get(), CLONE_NEWNS) == 0 && fchdir(root_.get()) == 0 && chroot(".") == 0
             ? absl::OkStatus()
             : SystemError("cannot enter the job's mount namespace");
}

std::string MountSpace::NamespacePath() const { return PathOfOwn(namespace_); }
std::string MountSpace::RootPath() const { return PathOfOwn(root_); }

absl::Status UnshareMounts() {
  if (unshare(CLONE_NEWNS) != 0) return SystemError("cannot make a mount namespace");
  return Mount("", "/", MS_REC | MS_SLAVE);
}

bool CanUnshareMounts() {
  const pid_t child = fork();
  if (child == 0) _exit(UnshareMounts().ok() ? 0 : 1);
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

absl::Status MountSharedMemory(const std::vector<std::string>& kept) {
  const std::string target = "/dev/shm";
  return Cover(target, kept, [&target] {
    return Mount("shm", target, MS_NOSUID | MS_NODEV, "tmpfs", "mode=1777,size=100%");
  });
}

absl::Status MountAt(const std::string& source, const std::string& target, const std::string& stage,
                     const std::vector<std::string>& kept) {
  if (!Exists(target)) return MountAtMissing(source, target, stage);
  return Cover(target, kept, [&] { return Mount(source, target, MS_BIND); });
}

}  // namespace weft
