#include "cli/client/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace weft {

RawTerminal::RawTerminal() {
  termios modes{};
  if (tcgetattr(STDIN_FILENO, &modes) != 0) return;
  saved_ = modes;
  cfmakeraw(&modes);
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

RawTerminal::~RawTerminal() {
  if (saved_) tcsetattr(STDIN_FILENO, TCSADRAIN, &*saved_);
}

std::pair<uint32_t, uint32_t> WindowSize() {
  winsize size{};
  if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return {24, 80};
  return {size.ws_row, size.ws_col};
}

}  // namespace weft
