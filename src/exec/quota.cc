#include "exec/quota.h"

#include <fcntl.h>
#include <linux/dqblk_xfs.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <linux/quota.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "os/program.h"

namespace weft {
namespace {

constexpr int64_t kBlockBytes = 4096;
constexpr const char* kLoopControl = "/dev/loop-control";

bool AskQuota(const Fd& folder, uint32_t command, uint32_t project, void* data) {
  return syscall(SYS_quotactl_fd, folder.get(), (command << SUBCMDSHIFT) | PRJQUOTA, project,
                 data) == 0;
}

std::string FindMkfs() {
  return Exists("/usr/sbin/mkfs.ext4") ? "/usr/sbin/mkfs.ext4" : "/sbin/mkfs.ext4";
}

struct Geometry {
  int64_t blocks = 0;
  int64_t inodes = 0;
};

// Larger than `bytes` by the file system's own tables. There is a file for every 16 KiB.
Geometry GeometryFor(int64_t bytes) {
  constexpr int64_t kGroupBlocks = 32768;
  constexpr int64_t kMostInodes = int64_t{1} << 31;
  const int64_t data = bytes / kBlockBytes;
  Geometry geometry{data, std::min(data / 4, kMostInodes)};
  for (int round = 0; round < 3; ++round) {
    const int64_t groups = ((geometry.blocks - 1) / kGroupBlocks) + 1;
    const int64_t table = (geometry.inodes / groups / 16) + 1;  // Blocks in each group.
    geometry = {data + 1 + (((groups - 1) / 64) + 1) + (groups * (2 + table)), geometry.inodes};
    if (round == 2) geometry.inodes = groups * table * 16;
  }
  return geometry;
}

// The device lasts as long as a descriptor or a mount does.
absl::StatusOr<std::pair<std::string, Fd>> AttachLoop(const Fd& image) {
  constexpr int kAttempts = 1000;  // Another process may take the free one first.
  WEFT_ASSIGN_OR_RETURN(const Fd control, Open(kLoopControl, O_RDWR));
  loop_config config{.fd = static_cast<uint32_t>(image.get()), .block_size = kBlockBytes};
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_DIRECT_IO;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const int number = ioctl(control.get(), LOOP_CTL_GET_FREE);
    if (number < 0) break;
    std::string path = absl::StrCat("/dev/loop", number);
    absl::StatusOr<Fd> device = Open(path, O_RDWR);
    if (absl::IsNotFound(device.status())) return device.status();
    if (!device.ok()) continue;  // Its last user is still releasing it.
    if (ioctl(device->get(), LOOP_CONFIGURE, &config) == 0)
      return std::pair(std::move(path), *std::move(device));
    if (errno != EBUSY) break;
  }
  return SystemError("cannot get a loop device");
}

}  // namespace

bool HasProjectQuota(const std::string& folder) {
  const absl::StatusOr<Fd> fd = Open(folder, O_RDONLY | O_DIRECTORY);
  fs_quota_statv state{.qs_version = FS_QSTATV_VERSION1};
  return geteuid() == 0 && fd.ok() && AskQuota(*fd, Q_XGETQSTATV, 0, &state) &&
         (state.qs_flags & FS_QUOTA_PDQ_ENFD) != 0;
}

absl::Status SetProjectQuota(const std::string& folder, int64_t bytes) {
  constexpr uint32_t kFirstProject = 1U << 30U;  // Far above the site's own project ids.
  WEFT_ASSIGN_OR_RETURN(const Fd fd, Open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  struct stat facts{};
  fsxattr attributes{};
  if (fstat(fd.get(), &facts) != 0 || ioctl(fd.get(), FS_IOC_FSGETXATTR, &attributes) != 0)
    return SystemError(folder);
  attributes.fsx_projid = kFirstProject + static_cast<uint32_t>(facts.st_ino % kFirstProject);
  attributes.fsx_xflags |= FS_XFLAG_PROJINHERIT;
  if_dqblk limits{.dqb_bhardlimit = static_cast<uint64_t>(bytes / QIF_DQBLKSIZE),
                  .dqb_valid = QIF_BLIMITS};
  const bool set = (bytes == 0 || ioctl(fd.get(), FS_IOC_FSSETXATTR, &attributes) == 0) &&
                   AskQuota(fd, Q_SETQUOTA, attributes.fsx_projid, &limits);
  return set ? absl::OkStatus() : SystemError("cannot set the quota of " + folder);
}

bool CanMountImages() { return Open(kLoopControl, O_RDWR).ok() && Exists(FindMkfs()); }

absl::StatusOr<Fd> MountImage(const std::string& folder, int64_t bytes, bool reserve) {
  const Geometry geometry = GeometryFor(bytes);
  const std::string path = folder + ".image";
  WEFT_ASSIGN_OR_RETURN(const Fd image, Open(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR));
  const absl::Cleanup unlink_it = [&path] { unlink(path.c_str()); };
  if (ftruncate(image.get(), geometry.blocks * kBlockBytes) != 0) return SystemError(path);
  WEFT_RETURN_IF_ERROR(RunProgram(
      {{FindMkfs(), "-q", "-F", "-m0", "-b4096", "-I256", absl::StrCat("-N", geometry.inodes), "-O",
        "^has_journal,^resize_inode,sparse_super2,64bit", "-E",
        "lazy_itable_init=1,nodiscard,num_backup_sb=0", path}}));
  if (reserve && fallocate(image.get(), 0, 0, geometry.blocks * kBlockBytes) != 0 &&
      errno != EOPNOTSUPP)
    return SystemError("cannot reserve " + path);
  WEFT_ASSIGN_OR_RETURN(const auto loop, AttachLoop(image));
  constexpr uint64_t kFlags = MS_NOSUID | MS_NODEV;
  if (syscall(SYS_mount, loop.first.c_str(), folder.c_str(), "ext4", kFlags,
              "noinit_itable,nobarrier,no_prefetch_block_bitmaps") != 0)
    return SystemError("cannot mount " + path);
  rmdir((folder + "/lost+found").c_str());
  return Open(folder, O_RDONLY | O_DIRECTORY);
}

void AbandonImage(const Fd& root) {
  uint32_t without_flush = 2;
  ioctl(root.get(), _IOR('X', 125, uint32_t), &without_flush);  // EXT4_IOC_SHUTDOWN
}

}  // namespace weft
