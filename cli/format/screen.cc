#include "cli/format/screen.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "os/file.h"
#include "os/process.h"

namespace weft {

std::string Paint(Ink ink, Text text) {
  static const bool colours = isatty(STDOUT_FILENO) == 1 &&
                              GetVariable("NO_COLOR").value_or("").empty() &&
                              GetVariable("TERM") != "dumb";
  return colours ? absl::StrCat("\x1b[", static_cast<int>(ink), "m", text, "\x1b[0m")
                 : std::string(text);
}

std::string Bar(double part, size_t width) {
  // Round so that the bar looks empty only at 0, and full only at 1.
  const auto full =
      part >= 1
          ? width
          : static_cast<size_t>(std::ceil(std::max(part, 0.0) * static_cast<double>(width - 1)));
  return absl::StrCat("[", std::string(full, '#'), std::string(width - full, '.'), "]");
}

ProgressBar::~ProgressBar() {
  if (shown_) WriteAll(STDERR_FILENO, "\r\x1b[K").IgnoreError();
}

void ProgressBar::Show(size_t done) {
  constexpr size_t kWidth = 30;
  const auto now = std::chrono::steady_clock::now();
  if (now < due_) return;
  due_ = now + kPause;
  shown_ = isatty(STDERR_FILENO) == 1;
  if (shown_)
    WriteAll(STDERR_FILENO,
             absl::StrCat("\r", label_, " ",
                          Bar(static_cast<double>(done) / static_cast<double>(total_), kWidth), " ",
                          done, "/", total_))
        .IgnoreError();
}

}  // namespace weft
