#include "daemon/controller/restart.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "absl/strings/str_split.h"
#include "os/descriptors.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {

void Restart(Text why) {
  spdlog::warn("starting again: {}", std::string(why));
  std::vector<std::string> words =
      absl::StrSplit(ReadFile("/proc/self/cmdline").value_or(""), '\0');
  words.pop_back();
  CloseOnExecFrom(STDERR_FILENO + 1);
  execv((ProgramDirectory() + "/weftctld").c_str(), Pointers(words).data());
  spdlog::critical("{}", std::string(SystemError("cannot start again").message()));
  std::_Exit(1);
}

}  // namespace weft
