#include "daemon/controller/clock_watch.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

using std::chrono::milliseconds;

milliseconds WallClock() {
  return std::chrono::floor<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

}  // namespace

ClockWatch::ClockWatch(std::string path)
    : path_(std::move(path)), offset_(WallClock() - SinceBoot()) {
  const std::string record = ReadFile(path_).value_or("");
  Text rest = record;
  if (int64_t stored = 0; absl::ConsumePrefix(&rest, BootId()) && absl::SimpleAtoi(rest, &stored)) {
    offset_ = milliseconds(stored);
  } else {
    Accept({});
  }
}

ClockWatch::Reading ClockWatch::Read() const {
  constexpr Duration kLeastJump(2);
  // The time since boot is read before and after the wall clock. Otherwise a thread that is
  // descheduled between two readings would mistake the delay for a step.
  const milliseconds before = SinceBoot();
  const milliseconds wall = WallClock();
  const auto least = std::chrono::round<Duration>(wall - SinceBoot() - offset_);
  const auto most = std::chrono::round<Duration>(wall - before - offset_);
  const Duration jump = least >= kLeastJump ? least : most <= -kLeastJump ? most : Duration();
  return {Time(std::chrono::floor<Duration>(wall)) - jump, jump};
}

void ClockWatch::Accept(Duration jump) {
  offset_ += jump;
  if (!path_.empty())
    ReplaceFile(path_, absl::StrCat(BootId(), offset_.count()), 0600).IgnoreError();
}

}  // namespace weft
