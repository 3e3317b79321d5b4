// Notices when the clock is set, by comparing it with one that never is.
#pragma once

#include <string>

#include "base/time.h"

namespace weft {

class ClockWatch {
 public:
  // With a file to keep its record in, it also notices what happened since an earlier controller on
  // this boot.
  explicit ClockWatch(std::string path);

  struct Reading {
    Time unset;  // What the clock would show had it not been set.
    Duration jump{};
  };
  Reading Read() const;
  // The state has followed the jump.
  void Accept(Duration jump);

 private:
  std::string path_;
  std::chrono::milliseconds offset_;
};

}  // namespace weft
