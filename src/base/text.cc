#include "base/text.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace weft {
namespace {

struct Lookalike {
  Text bytes;
  Text description;
};

constexpr auto kLookalikes = std::to_array<Lookalike>({
    {"\u2010", "a typographic hyphen (U+2010) where '-' belongs"},
    {"\u2011", "a no-break hyphen (U+2011) where '-' belongs"},
    {"\u2012", "a figure dash (U+2012) where '-' belongs"},
    {"\u2013", "an en dash (U+2013) where '-' belongs"},
    {"\u2014", "an em dash (U+2014) where '--' belongs"},
    {"\u2212", "a minus sign (U+2212) where '-' belongs"},
    {"\u2018", "a curly quote (U+2018) where ' belongs"},
    {"\u2019", "a curly quote (U+2019) where ' belongs"},
    {"\u201C", "a curly quote (U+201C) where \" belongs"},
    {"\u201D", "a curly quote (U+201D) where \" belongs"},
    {"\u201E", "a low quote (U+201E) where \" belongs"},
    {"\u00A0", "a no-break space (U+00A0) where a plain space belongs"},
    {"\u2009", "a thin space (U+2009) where a plain space belongs"},
    {"\u202F", "a narrow no-break space (U+202F) where a plain space belongs"},
    {"\u3000", "an ideographic space (U+3000) where a plain space belongs"},
    {"\u200B", "a zero-width space (U+200B)"},
    {"\uFF1D", "a full-width equals sign (U+FF1D) where '=' belongs"},
});

// Non-ASCII characters that affect the text around them: the C1 controls, which some terminals
// obey; the line and paragraph separators; and the marks that reverse or reorder text. Joiners are
// allowed, because several scripts and many emoji need them.
constexpr auto kControls = std::to_array<std::pair<char32_t, char32_t>>(
    {{0x80, 0x9F}, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x206F}});

// The length of the UTF-8 sequence that begins `text`, or 0 if it is malformed or a control.
size_t SequenceLength(Text text) {
  constexpr std::array<char32_t, 3> kLeastOfLength = {0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  if (text.size() < length) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const char each : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(each);
    if ((byte & 0xC0U) != 0x80) return 0;
    code = (code << 6U) | (byte & 0x3FU);
  }
  // A lax decoder would take an overlong sequence for the control character that it spells.
  const bool overlong = code < kLeastOfLength.at(length - 2);
  if (overlong || (code >= 0xD800 && code <= 0xDFFF) || code > 0x10FFFF) return 0;
  const auto holds = [code](auto range) { return code >= range.first && code <= range.second; };
  return std::ranges::any_of(kControls, holds) ? 0 : length;
}

// Levenshtein distance, ignoring letter case.
size_t EditDistance(Text a, Text b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    size_t diagonal = std::exchange(row[0], i + 1);
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t change = absl::ascii_tolower(a[i]) == absl::ascii_tolower(b[j]) ? 0 : 1;
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + change});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

absl::StatusOr<int64_t> ParseInteger(Text text, int64_t min, int64_t max) {
  int64_t value = 0;
  if (!absl::SimpleAtoi(text, &value) || value < min || value > max) {
    return Invalid(Quoted(text), " is not a whole number from ", min, " to ", max);
  }
  return value;
}

absl::StatusOr<uint32_t> ParseCount(Text text, uint32_t min, uint32_t max) {
  WEFT_ASSIGN_OR_RETURN(const int64_t value, ParseInteger(text, min, max));
  return static_cast<uint32_t>(value);
}

absl::StatusOr<bool> ParseYesNo(Text text) {
  bool value = false;
  if (!absl::SimpleAtob(text, &value)) return Invalid(Quoted(text), " is neither YES nor NO");
  return value;
}

std::vector<std::string> SplitList(Text text) {
  std::vector<std::string> items;
  for (const Text item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    items.emplace_back(absl::StripAsciiWhitespace(item));
  }
  return items;
}

bool ConsumeByteOrderMark(Text& text) { return absl::ConsumePrefix(&text, "\uFEFF"); }

std::vector<Text> SplitLines(Text text) {
  ConsumeByteOrderMark(text);
  const bool cr_alone = text.find('\n') == Text::npos;
  std::vector<Text> lines = absl::StrSplit(text, cr_alone ? '\r' : '\n');
  if (lines.back().empty()) lines.pop_back();
  for (Text& line : lines) absl::ConsumeSuffix(&line, "\r");
  return lines;
}

std::string DescribeLookalike(Text text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (absl::ascii_isascii(text[0])) continue;
    for (const auto& [bytes, description] : kLookalikes) {
      if (absl::StartsWith(text, bytes)) return std::string(description);
    }
  }
  return "";
}

std::string Printable(Text text) {
  if (std::ranges::all_of(text, absl::ascii_isprint)) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const size_t length = absl::ascii_isprint(text[0]) ? 1 : SequenceLength(text);
    if (length > 0) {
      absl::StrAppend(&out, text.substr(0, length));
    } else if (text[0] == '\n') {
      out += "\\n";
    } else if (text[0] == '\t') {
      out += "\\t";
    } else {
      absl::StrAppendFormat(&out, "\\x%02x", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out;
}

std::string ShellQuoted(Text text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string Quoted(Text text) {
  constexpr size_t kLongest = 120;
  return absl::StrCat("'", Printable(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...'" : "'");
}

std::string DidYouMean(Text word, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestWord = 64;
  if (word.size() > kLongestWord) return "";
  size_t best = std::clamp<size_t>((word.size() + 1) / 3, 1, 3) + 1;
  Text nearest;
  for (const std::string& candidate : candidates) {
    if (const size_t distance = EditDistance(word, candidate); distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : absl::StrCat("; did you mean ", nearest, "?");
}

std::string Plural(int64_t count, Text noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace weft
