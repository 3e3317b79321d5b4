// The one source of chance, and how a run fails.
#pragma once

#include <random>
#include <stdexcept>

#include "base/status.h"

namespace weft {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}
  // Not a standard distribution, whose results differ between libraries.
  uint32_t Below(size_t count) { return static_cast<uint32_t>(random_() % count); }
  bool OneIn(size_t count) { return Below(count) == 0; }
  std::mt19937_64& engine() { return random_; }

 private:
  std::mt19937_64 random_;
};

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
void Expect(bool holds, const Parts&... otherwise) {
  if (!holds) throw Violation(absl::StrCat(otherwise...));
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Expect(result.ok(), result.status().message());
  return *std::move(result);
}

}  // namespace weft
