// Parses text that people type, and formats text for them to read.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

// A decimal integer within [min, max]. The error names the text and the bounds.
absl::StatusOr<int64_t> ParseInteger(Text text, int64_t min, int64_t max);

inline constexpr uint32_t kLargestCount = std::numeric_limits<int32_t>::max();
absl::StatusOr<uint32_t> ParseCount(Text text, uint32_t min = 0, uint32_t max = kLargestCount);

// yes/no, true/false or 1/0, in any letter case.
absl::StatusOr<bool> ParseYesNo(Text text);

// The non-empty items of a comma-separated list, without surrounding blanks.
std::vector<std::string> SplitList(Text text);

// The lines of a file, without a byte-order mark or line ends (LF, CRLF, or CR throughout).
std::vector<Text> SplitLines(Text text);

// Drops a UTF-8 byte-order mark, and says whether there was one.
bool ConsumeByteOrderMark(Text& text);

// Describes the first character that only looks like ASCII (a dash, curly quote or blank pasted
// from a web page), or returns "" if there is none.
std::string DescribeLookalike(Text text);

// Makes text safe for one line of a terminal: control characters become \n, \t or \xNN.
std::string Printable(Text text);

// `text` in quotes for a message: printable, and cut short if it is long.
std::string Quoted(Text text);

// `text` as one word of a shell command.
std::string ShellQuoted(Text text);

// "; did you mean X?" for the candidate nearest to `word`, or "" if none is near.
std::string DidYouMean(Text word, const std::vector<std::string>& candidates);

// "1 node", "2 nodes".
std::string Plural(int64_t count, Text noun);

}  // namespace weft
