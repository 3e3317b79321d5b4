// Keeps a job's output or script from sending control sequences to the terminal that shows it.
#pragma once

#include <cstdint>
#include <string>

#include "base/status.h"

namespace weft {

// Takes a file's bytes in pieces of any size, and escapes the control characters among them.
class OutputFilter {
 public:
  enum class Keep : uint8_t {
    kEverything,  // For a pipe or a file, which gets the bytes as they are.
    kColours,     // Also colours, and what a progress bar needs to redraw itself.
    kLines,       // Only line ends and tabs.
  };

  explicit OutputFilter(Keep keep) : keep_(keep) {}
  // Keeps everything if standard output is not a terminal.
  static OutputFilter ForStandardOutput(Keep on_terminal);

  // Returns the filtered piece. Holds back a character or escape sequence that may continue in the
  // next piece.
  std::string Add(Text piece);
  // Returns what was held back, and switches off any colour that was kept.
  std::string Finish();

 private:
  size_t KeptLength(Text text) const;
  std::string Escape(Text text);

  Keep keep_;
  std::string held_;
  bool coloured_ = false;
};

}  // namespace weft
