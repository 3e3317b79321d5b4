#include "daemon/controller/restart.h"

#include <linux/close_range.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "absl/strings/str_split.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {

void Restart(Text why) {
  spdlog::warn("starting again: {}", std::string(why));
  std::vector<std::string> words =
      absl::StrSplit(ReadFile("/proc/self/cmdline").value_or(""), '\0');
  words.pop_back();
  close_range(STDERR_FILENO + 1, UINT32_MAX, CLOSE_RANGE_CLOEXEC);
  execv((ProgramDirectory() + "/weftctld").c_str(), Pointers(words).data());
  spdlog::critical("{}", std::string(SystemError("cannot start again").message()));
  std::_Exit(1);
}

}  // namespace weft
