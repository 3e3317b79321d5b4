// Slows a user who floods the controller, for as long as anyone else wants it.
#pragma once

#include <array>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "base/strong.h"

namespace weft {

class Throttle {
 public:
  using Clock = std::chrono::steady_clock;
  // A user may make so many calls at once, and so many a second after that.
  static constexpr double kBurst = 500;
  static constexpr double kRate = 100;
  // And have so many open, whether they work or wait.
  static constexpr int kMostOpen = 4096;

  // How long the call is to wait before it is served. ResourceExhausted if the user has too many
  // open. Each success needs a Leave. A call of many jobs has their number as its weight.
  absl::StatusOr<Clock::duration> Enter(Uid user, Clock::time_point now, int weight = 1);
  void Leave(Uid user);

 private:
  struct Account {
    double calls = kBurst;  // Negative while calls are waiting.
    Clock::time_point filled_at;
    Clock::time_point quiet_until;  // Of the log.
    int open = 0;
  };
  std::mutex mutex_;
  absl::flat_hash_map<Uid, Account> accounts_;
  // The last two users to have called within their means.
  std::array<std::pair<Uid, Clock::time_point>, 2> modest_{};
};

}  // namespace weft
