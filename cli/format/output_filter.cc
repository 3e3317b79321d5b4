#include "cli/format/output_filter.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr size_t kLongestSequence = 64;

// The length of "ESC [" and the numbers after it at the start of `text`, or 0.
size_t SequenceStartLength(Text text) {
  if (!absl::StartsWith(text, "\x1b[")) return 0;
  text = text.substr(0, kLongestSequence);
  return std::min(text.find_first_not_of("0123456789;:", 2), text.size());
}

// Where an incomplete character or escape sequence begins at the end of `text`, or text.size().
size_t FindUnfinishedEnd(Text text) {
  for (size_t length = 1; length <= std::min(text.size(), kLongestSequence); ++length) {
    const Text end = text.substr(text.size() - length);
    const auto lead = static_cast<unsigned char>(end.front());
    const size_t character_length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 1;
    if (length < character_length || end == "\r" || end == "\x1b" ||
        SequenceStartLength(end) == length)
      return text.size() - length;
    if (lead == '\n') break;
  }
  return text.size();
}

}  // namespace

OutputFilter OutputFilter::ForStandardOutput(Keep on_terminal) {
  return OutputFilter(isatty(STDOUT_FILENO) == 1 ? on_terminal : Keep::kEverything);
}

// The length of the control character or sequence at the start of `text` if it is kept, or else 0.
size_t OutputFilter::KeptLength(Text text) const {
  if (text[0] == '\n' || text[0] == '\t' || absl::StartsWith(text, "\r\n")) return 1;
  if (keep_ != Keep::kColours) return 0;
  if (text[0] == '\r' || text[0] == '\b') return 1;
  // A sequence that ends in m sets a colour, and one that ends in K erases within the line.
  const size_t start = SequenceStartLength(text);
  return start > 0 && start < text.size() && absl::StrContains("mK", text[start]) ? start + 1 : 0;
}

std::string OutputFilter::Escape(Text text) {
  std::string shown;
  size_t done = 0;
  for (size_t i = 0; i < text.size(); i = std::max(i + 1, done)) {
    const size_t kept = KeptLength(text.substr(i));
    if (kept == 0) continue;
    absl::StrAppend(&shown, Printable(text.substr(done, i - done)), text.substr(i, kept));
    coloured_ |= kept > 1;
    done = i + kept;
  }
  return shown + Printable(text.substr(done));
}

std::string OutputFilter::Add(Text piece) {
  if (keep_ == Keep::kEverything) return std::string(piece);
  const std::string text = absl::StrCat(held_, piece);
  const size_t end = FindUnfinishedEnd(text);
  held_ = text.substr(end);
  return Escape(Text(text).substr(0, end));
}

std::string OutputFilter::Finish() {
  const std::string rest = Escape(std::exchange(held_, {}));
  return std::exchange(coloured_, false) ? rest + "\x1b[0m" : rest;
}

}  // namespace weft
