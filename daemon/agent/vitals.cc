#include "daemon/agent/vitals.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/process.h"

namespace weft {

NodeVitals ReadVitals(Time agent_start_time, const std::optional<Machine>& machine) {
  const auto booted = std::chrono::system_clock::now() - SinceBoot();
  // Rounding would otherwise move the time of the boot back and forth by a second.
  static const Time boot_time = std::chrono::floor<Duration>(booted);
  NodeVitals vitals{.boot_time = boot_time,
                    .agent_start_time = agent_start_time,
                    .agent_version = WEFT_VERSION,
                    .agent_pid = static_cast<uint32_t>(getpid())};
  if (machine) {
    vitals.sockets = machine->sockets;
    vitals.cores = machine->cores;
    vitals.threads = static_cast<uint32_t>(machine->threads.size());
    vitals.memory = machine->memory;
  }
  if (struct sysinfo now{}; sysinfo(&now) == 0) {
    constexpr uint64_t kLoadScale = uint64_t{1} << SI_LOAD_SHIFT;
    vitals.load = static_cast<uint32_t>(((now.loads[1] * 100) + (kLoadScale / 2)) / kLoadScale);
    vitals.free_memory = Mib(static_cast<int64_t>(now.freeram * now.mem_unit) / Mib(1).bytes());
  }
  if (utsname kernel{}; uname(&kernel) == 0) {
    vitals.architecture = kernel.machine;
    vitals.operating_system =
        absl::StrCat(kernel.sysname, " ", kernel.release, " ", kernel.version);
  }
  return vitals;
}

}  // namespace weft
