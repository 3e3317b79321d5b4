#include "daemon/controller/attend_calls.h"

#include <algorithm>

namespace weft {

void AttendCalls::NoteBegun(JobId job, ClientSign::Kind kind) {
  const std::scoped_lock lock(mutex_);
  ++calls_[{job, kind}].open;
}

void AttendCalls::NoteEnded(JobId job, ClientSign::Kind kind, Uptime now) {
  const std::scoped_lock lock(mutex_);
  Calls& calls = calls_.at({job, kind});
  --calls.open;
  calls.last_ended = now;
}

std::vector<ClientSign> AttendCalls::TakeSigns(Uptime now) {
  const std::scoped_lock lock(mutex_);
  std::vector<ClientSign> signs;
  signs.reserve(calls_.size());
  for (const auto& [key, calls] : calls_) {
    const Uptime age = calls.open > 0 ? Uptime() : std::max(now - calls.last_ended, Uptime());
    signs.push_back({key.first, key.second, std::chrono::floor<Duration>(age)});
  }
  std::erase_if(calls_, [](const auto& entry) { return entry.second.open == 0; });
  return signs;
}

}  // namespace weft
