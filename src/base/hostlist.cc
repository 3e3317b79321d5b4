#include "base/hostlist.h"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr size_t kMaxDigits = 18;

struct Range {
  int64_t first = 0;
  int64_t last = 0;
  int width = 0;
};

// Literal text, and the ranges in the bracket after it, if there is one.
struct Segment {
  Text literal;
  std::vector<Range> ranges;
};
using Pattern = std::vector<Segment>;

bool ParseDigits(Text text, int64_t& value) {
  return text.size() <= kMaxDigits && std::ranges::all_of(text, absl::ascii_isdigit) &&
         absl::SimpleAtoi(text, &value);
}

absl::StatusOr<std::vector<Range>> ParseRanges(Text text) {
  std::vector<Range> ranges;
  for (const Text item : absl::StrSplit(text, ',')) {
    const size_t dash = item.find('-');
    const Text first = item.substr(0, dash);
    Range range{.width = static_cast<int>(first.size())};
    if (!ParseDigits(first, range.first) ||
        !ParseDigits(dash == Text::npos ? first : item.substr(dash + 1), range.last) ||
        range.last < range.first) {
      return Invalid(Quoted(item), " is not a number or a rising range");
    }
    ranges.push_back(range);
  }
  return ranges;
}

// Takes one name, with its brackets, from the front of `text`.
absl::StatusOr<Pattern> TakePattern(Text& text) {
  Pattern pattern;
  while (true) {
    const size_t stop = std::min(text.find_first_of("[], \t\r\n"), text.size());
    pattern.push_back({.literal = text.substr(0, stop), .ranges = {}});
    text.remove_prefix(stop);
    if (text.empty()) return pattern;
    if (text[0] == ']') return Invalid("a ']' has no '['");
    if (text[0] != '[') {
      text.remove_prefix(1);
      return pattern;
    }
    const size_t close = text.find(']');
    if (close == Text::npos) return Invalid("a '[' is never closed");
    WEFT_ASSIGN_OR_RETURN(pattern.back().ranges, ParseRanges(text.substr(1, close - 1)));
    text.remove_prefix(close + 1);
  }
}

// Counted in floating point, since the product of a few brackets overflows any integer.
double CountNames(const Pattern& pattern) {
  double names = 1;
  for (const Segment& segment : pattern) {
    double choices = segment.ranges.empty() ? 1 : 0;
    for (const Range& range : segment.ranges) {
      choices += static_cast<double>(range.last - range.first + 1);
    }
    names *= choices;
  }
  return names;
}

absl::Status AppendNames(const Pattern& pattern, std::vector<std::string>& out) {
  std::vector<std::string> names = {""};
  for (const Segment& segment : pattern) {
    if (names.back().size() + segment.literal.size() > kMaxHostNameLength) {
      return Invalid("a name is longer than ", kMaxHostNameLength, " characters");
    }
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      if (segment.ranges.empty()) longer.push_back(absl::StrCat(name, segment.literal));
      for (const Range& range : segment.ranges) {
        for (int64_t n = range.first; n <= range.last; ++n) {
          const absl::AlphaNum digits(n);
          const std::string zeros(std::max<int64_t>(range.width - std::ssize(digits), 0), '0');
          longer.push_back(absl::StrCat(name, segment.literal, zeros, digits));
        }
      }
    }
    names = std::move(longer);
  }
  if (!names.front().empty()) std::ranges::move(names, std::back_inserter(out));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> Expand(Text text) {
  std::vector<std::string> names;
  while (!text.empty()) {
    WEFT_ASSIGN_OR_RETURN(const Pattern pattern, TakePattern(text));
    if (const double total = CountNames(pattern) + static_cast<double>(names.size());
        total > kMaxHosts) {
      return Invalid(
          absl::StrFormat("it names %.0f hosts or more, and the limit is %d", total, kMaxHosts));
    }
    WEFT_RETURN_IF_ERROR(AppendNames(pattern, names));
  }
  return names;
}

struct NumberedName {
  Text prefix;
  Text digits;  // Empty if the name ends in no number.
  int64_t number = 0;
};

NumberedName SplitNumber(Text name) {
  // A plain loop, for speed: every search for a node by name calls this.
  size_t start = name.size();
  while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9') --start;
  if (name.size() - start > kMaxDigits) return {name, ""};
  NumberedName split{.prefix = name.substr(0, start), .digits = name.substr(start)};
  for (const char digit : split.digits) split.number = (split.number * 10) + (digit - '0');
  return split;
}

std::string FoldNumbers(const std::vector<NumberedName>& group) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < group.size(); first = ++last) {
    const int width = static_cast<int>(group[first].digits.size());
    while (last + 1 < group.size() &&
           group[last + 1].digits == absl::StrFormat("%0*d", width, group[last].number + 1)) {
      ++last;
    }
    ranges.push_back(last == first ? std::string(group[first].digits)
                                   : absl::StrCat(group[first].digits, "-", group[last].digits));
  }
  return absl::StrJoin(ranges, ",");
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExpandHostList(Text text) {
  return WithContext(absl::StrCat("host list ", Quoted(text)), Expand(text));
}

std::string FoldHostList(const std::vector<std::string>& names) {
  std::vector<std::string> parts;
  for (size_t next = 0; next < names.size();) {
    std::vector<NumberedName> group = {SplitNumber(names[next++])};
    for (; next < names.size() && !group[0].digits.empty(); ++next) {
      const NumberedName name = SplitNumber(names[next]);
      if (name.digits.empty() || name.prefix != group[0].prefix) break;
      group.push_back(name);
    }
    parts.push_back(group.size() == 1
                        ? names[next - 1]
                        : absl::StrCat(group[0].prefix, "[", FoldNumbers(group), "]"));
  }
  return absl::StrJoin(parts, ",");
}

bool HostLess(Text a, Text b) {
  const NumberedName x = SplitNumber(a);
  const NumberedName y = SplitNumber(b);
  return std::tie(x.prefix, x.number, x.digits) < std::tie(y.prefix, y.number, y.digits);
}

}  // namespace weft
