// Runs a function periodically on a thread of its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace weft {

// Calls `chore` after each `pause`, until the object is destroyed.
class Periodic {
 public:
  Periodic(std::chrono::milliseconds pause, std::function<void()> chore)
      : thread_([pause, chore = std::move(chore)](const std::stop_token& stop) {
          std::mutex idle;
          std::unique_lock lock(idle);
          std::condition_variable_any never;
          while (!never.wait_for(lock, stop, pause, [&stop] { return stop.stop_requested(); }))
            chore();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace weft
