#include "daemon/controller/fencer.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "os/process.h"
#include "os/program.h"

namespace weft {

void Fencer::Start(const std::string& program, const FenceRequest& request) {
  constexpr size_t kMostAtOnce = 64;
  constexpr std::chrono::minutes kTimeout(5);
  std::erase_if(running_, [](const auto& entry) {
    return entry.second.wait_for(Duration()) == std::future_status::ready;
  });
  if (running_.size() >= kMostAtOnce || running_.contains(request.node)) return;
  running_[request.node] =
      std::async(std::launch::async, [this, program, request, until = SinceBoot() + kTimeout] {
        const absl::Status status = RunProgram({{program, request.node}},
                                               [&] { return stopping_ || SinceBoot() >= until; });
        if (!status.ok())
          return spdlog::warn("{} is not fenced: {}", request.node, Printable(status.message()));
        spdlog::info("{} is fenced", request.node);
        fenced_(request);
      });
}

}  // namespace weft
