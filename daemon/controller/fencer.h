// Runs FenceProgram, for several nodes at once and off the engine's thread.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <string>

#include "state/state.h"

namespace weft {

// For one thread, though `fenced` is called from others.
class Fencer {
 public:
  explicit Fencer(std::function<void(const FenceRequest&)> fenced) : fenced_(std::move(fenced)) {}
  Fencer(const Fencer&) = delete;
  Fencer& operator=(const Fencer&) = delete;
  ~Fencer() { stopping_ = true; }

  // One that cannot be begun now is dropped, since the core asks again.
  void Start(const std::string& program, const FenceRequest& request);

 private:
  std::function<void(const FenceRequest&)> fenced_;
  std::atomic<bool> stopping_ = false;
  std::map<std::string, std::future<void>> running_;
};

}  // namespace weft
