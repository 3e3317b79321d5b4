#include "daemon/agent/spool_space.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "daemon/agent/shepherd_spec.h"
#include "os/file.h"

namespace weft {
namespace {

// A healthy spool has space for a small job, and unless its disk is tiny, for an ordinary one.
constexpr int64_t kSmallJob = int64_t{16} << 10U;
constexpr int64_t kOrdinaryJob = int64_t{256} << 10U;
constexpr int64_t kReserve = int64_t{64} << 10U;

// The capacity stays zero for a file system that has no size.
void MeasureDisk(const std::string& spool, SpoolSpace& space) {
  struct statvfs disk{};
  if (statvfs(spool.c_str(), &disk) != 0) return;
  space.capacity = static_cast<int64_t>(disk.f_blocks * disk.f_frsize);
  space.free =
      static_cast<int64_t>((geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize);
}

int64_t HeldBySteps(const std::string& spool) {
  int64_t bytes = 0;
  for (const std::string& name : ListDirectory(spool).value_or(std::vector<std::string>())) {
    if (!ParseStepFolderName(name)) continue;
    const std::string folder = absl::StrCat(spool, "/", name, "/");
    for (const std::string& file : ListDirectory(folder).value_or(std::vector<std::string>())) {
      if (struct stat facts{}; lstat((folder + file).c_str(), &facts) == 0)
        bytes += facts.st_blocks * S_BLKSIZE;
    }
  }
  return bytes;
}

}  // namespace

Shortage FindShortage(const SpoolSpace& space, int64_t bytes) {
  const int64_t needed = bytes + std::min(kReserve, space.capacity / 8);
  const int64_t space_without_steps = space.free + space.held_by_steps;
  if (space.capacity == 0 || needed <= space.free) return Shortage::kNone;
  if (bytes <= kSmallJob
          ? needed > space_without_steps
          : space_without_steps < std::clamp(space.capacity / 4, kSmallJob, kOrdinaryJob))
    return Shortage::kNode;
  return needed <= space_without_steps ? Shortage::kOtherJobs : Shortage::kJob;
}

Shortage FindShortage(const std::string& spool, int64_t bytes) {
  SpoolSpace space;
  MeasureDisk(spool, space);
  if (FindShortage(space, bytes) == Shortage::kNone) return Shortage::kNone;
  // In this order, a file that a shepherd removes meanwhile is counted twice rather than never.
  space.held_by_steps = HeldBySteps(spool);
  MeasureDisk(spool, space);
  return FindShortage(space, bytes);
}

bool WasTooLarge(const StepFolder& folder, const spool::ShepherdSpec& spec, int64_t bytes) {
  if (bytes <= kSmallJob) return false;
  spool::ShepherdSpec small;
  *small.mutable_identity() = spec.identity();
  const bool made = folder.Create(small, std::string(kSmallJob, '#')).ok();
  folder.Remove();
  return made;
}

}  // namespace weft
