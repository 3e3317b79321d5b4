// Controls srun's own terminal while a task uses it.
#pragma once

#include <termios.h>

#include <cstdint>
#include <optional>
#include <utility>

namespace weft {

// Passes every key through, including Ctrl-C, until it is destroyed. Does nothing if standard input
// is not a terminal.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

 private:
  std::optional<termios> saved_;
};

// Rows and columns.
std::pair<uint32_t, uint32_t> WindowSize();

}  // namespace weft
