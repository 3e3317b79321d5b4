// Colour, bars and progress, for a person at a terminal.
#pragma once

#include <chrono>
#include <string>

#include "base/status.h"

namespace weft {

// The values are those of ANSI's escape codes.
enum class Ink : uint8_t {
  kBold = 1,
  kFaint = 2,
  kRed = 31,
  kGreen = 32,
  kYellow = 33,
  kBlue = 34,
  kMagenta = 35,
  kCyan = 36
};

// Colours the text if standard output is a terminal and NO_COLOR is unset or empty.
std::string Paint(Ink ink, Text text);

// "[####......]"
std::string Bar(double part, size_t width);

// A progress bar on standard error, if that is a terminal. It appears only once the work has taken
// a moment, and is erased at the end.
class ProgressBar {
 public:
  ProgressBar(std::string label, size_t total) : label_(std::move(label)), total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(size_t done);

 private:
  static constexpr std::chrono::milliseconds kPause{100};

  std::string label_;
  size_t total_;
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + kPause;
  bool shown_ = false;
};

}  // namespace weft
