// What the benchmarks measure with.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "absl/functional/function_ref.h"

namespace weft {

inline double Millis(absl::FunctionRef<void()> work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began)
      .count();
}

inline double Percentile(std::vector<double> values, size_t percent) {
  std::ranges::sort(values);
  return values.at((((values.size() * percent) + 99) / 100) - 1);
}

}  // namespace weft
