#include "os/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstring>

#include "os/newer_calls.h"

namespace weft {
namespace {

void ForEachDescriptorFrom(int first, void (*act)(int)) {
  const int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) {
    const int64_t limit = sysconf(_SC_OPEN_MAX);
    for (int fd = first; fd < limit; ++fd) act(fd);
    return;
  }
  alignas(dirent64) std::array<char, 4096> buffer;
  int64_t size = 0;
  while ((size = syscall(SYS_getdents64, folder, buffer.data(), buffer.size())) > 0) {
    for (int64_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      int fd = -1;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), fd);
      if (fd >= first && fd != folder) act(fd);
      at += entry->d_reclen;
    }
  }
  close(folder);
}

}  // namespace

void CloseFrom(int first) {
  if (syscall(kCloseRangeCall, first, UINT32_MAX, 0) != 0)
    ForEachDescriptorFrom(first, [](int fd) { close(fd); });
}

void CloseOnExecFrom(int first) {
  if (syscall(kCloseRangeCall, first, UINT32_MAX, kCloseRangeOnExec) != 0)
    ForEachDescriptorFrom(first, [](int fd) { fcntl(fd, F_SETFD, FD_CLOEXEC); });
}

}  // namespace weft
