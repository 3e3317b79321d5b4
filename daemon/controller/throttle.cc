#include "daemon/controller/throttle.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace weft {

absl::StatusOr<Throttle::Clock::duration> Throttle::Enter(Uid user, Clock::time_point now,
                                                          int weight) {
  using Seconds = std::chrono::duration<double>;
  constexpr std::chrono::seconds kMemory(2);
  constexpr size_t kMostIdleAccounts = 100'000;
  const std::scoped_lock lock(mutex_);
  if (accounts_.size() > kMostIdleAccounts)
    absl::erase_if(accounts_, [](const auto& entry) { return entry.second.open == 0; });
  Account& account = accounts_[user];
  if (account.open >= kMostOpen)
    return absl::ResourceExhaustedError(
        absl::StrCat("Resource temporarily unavailable: you have ", account.open,
                     " calls to the controller open, which is the limit"));
  ++account.open;
  account.calls =
      std::min(account.calls +
                   (Seconds(std::max(now - account.filled_at, Clock::duration())).count() * kRate),
               kBurst) -
      weight;
  account.filled_at = now;
  if (account.calls >= 1) {
    if (modest_[0].first != user) modest_[1] = modest_[0];
    modest_[0] = {user, now};
    return Clock::duration();
  }
  // Alone, a flood harms nobody, and runs up no debt.
  if (now - modest_[modest_[0].first == user ? 1 : 0].second > kMemory)
    account.calls = std::max(account.calls, 0.0);
  if (account.calls < 0 && now >= account.quiet_until) {
    account.quiet_until = now + std::chrono::minutes(1);
    spdlog::warn("user {} floods the controller, and is slowed to {} calls a second", user.value(),
                 kRate);
  }
  return std::chrono::duration_cast<Clock::duration>(
      Seconds(std::max(-account.calls, 0.0) / kRate));
}

void Throttle::Leave(Uid user) {
  const std::scoped_lock lock(mutex_);
  --accounts_.at(user).open;
}

}  // namespace weft
