// Runs FenceProgram, for several nodes at once and off the engine's thread.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <string>

#include "state/state.h"

namespace weft {

// Only one thread may call Start. `fenced` is called on another thread when the program succeeds.
class Fencer {
 public:
  explicit Fencer(std::function<void(const FenceRequest&)> fenced) : fenced_(std::move(fenced)) {}
  Fencer(const Fencer&) = delete;
  Fencer& operator=(const Fencer&) = delete;
  ~Fencer() { stopping_ = true; }

  // Ignores the request if the program already runs for that node, or for too many nodes. The core
  // repeats its requests.
  void Start(const std::string& program, const FenceRequest& request);

 private:
  std::function<void(const FenceRequest&)> fenced_;
  std::atomic<bool> stopping_ = false;
  std::map<std::string, std::future<void>> running_;
};

}  // namespace weft
