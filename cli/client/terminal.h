// srun's own terminal, while a task has it.
#pragma once

#include <termios.h>

#include <cstdint>
#include <optional>
#include <utility>

namespace weft {

// Passes every key through, Ctrl-C too, until it is destroyed. Does nothing without a terminal.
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
