// Detects steps of the wall clock, by comparing it with the time since boot.
#pragma once

#include <string>

#include "base/time.h"

namespace weft {

class ClockWatch {
 public:
  // The file at `path` keeps the offset between the two clocks, so that a step is detected even if
  // it happens while the controller is down. The path may be empty.
  explicit ClockWatch(std::string path);

  struct Reading {
    Time without_jump;  // What the clock would show had it not been stepped.
    Duration jump{};    // Zero if it has not been.
  };
  Reading Read() const;
  // Call this once the stored times are shifted by `jump`. Later readings do not report it again.
  void Accept(Duration jump);

 private:
  std::string path_;
  std::chrono::milliseconds offset_;
};

}  // namespace weft
