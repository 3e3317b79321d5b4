#include "cli/format/output_filter.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "cli/format/json.h"

namespace weft {
namespace {

using Keep = OutputFilter::Keep;

std::string Filtered(Keep keep, Text text, size_t piece) {
  OutputFilter filter(keep);
  std::string shown;
  for (size_t start = 0; start < text.size(); start += piece)
    shown += filter.Add(text.substr(start, piece));
  return shown + filter.Finish();
}

TEST(OutputFilter, GivesTheSameHoweverTheBytesAreCut) {
  const std::string text = "é😀\r\n\x1b[1;31mred\x1b[K\r\b\t\x1b[2J\x1b[6n\xe2\x80\xae\xe2\x80";
  for (size_t piece = 1; piece <= text.size(); ++piece) {
    EXPECT_EQ(Filtered(Keep::kEverything, text, piece), text);
    EXPECT_EQ(Filtered(Keep::kColours, text, piece),
              "é😀\r\n\x1b[1;31mred\x1b[K\r\b\t\\x1b[2J\\x1b[6n\\xe2\\x80\\xae\\xe2\\x80\x1b[0m");
    EXPECT_EQ(Filtered(Keep::kLines, text, piece),
              "é😀\r\n\\x1b[1;31mred\\x1b[K\\x0d\\x08\t\\x1b[2J\\x1b[6n\\xe2\\x80\\xae\\xe2\\x80");
  }
}

TEST(OutputFilter, DoesNotHoldBackASequenceWithoutAnEnd) {
  const std::string digits(1000, '1');
  EXPECT_EQ(OutputFilter(Keep::kColours).Add("\x1b[" + digits), "\\x1b[" + digits);
}

TEST(Printable, EscapesEveryControlAndEveryMalformedSequence) {
  // C1, the Arabic letter mark, the direction marks, separators, overrides and isolates; then an
  // overlong ESC in three lengths, a surrogate, a code past the last, and a sequence cut short.
  for (const Text text : {"\xc2\x85", "\xd8\x9c", "\xe2\x80\x8e", "\xe2\x80\x8f", "\xe2\x80\xa8",
                          "\xe2\x80\xac", "\xe2\x81\xa9", "\xc0\x9b", "\xe0\x80\x9b",
                          "\xf0\x80\x80\x9b", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    EXPECT_THAT(Printable(text), testing::MatchesRegex(R"((\\x[0-9a-f]{2})+)"));
    EXPECT_EQ(Printable(text).size(), 4 * text.size());
  }
  for (const Text text : {"naïve", "計算", "שלום", "می\u200cخواهم", "👩\u200d🔬", "\u202f"})
    EXPECT_EQ(Printable(text), text);
}

TEST(Json, EscapesControlsAndKeepsTheirValue) {
  const Json value = {{"name", "é\x7f\xc2\x9b\xe2\x80\x8f\n"}};
  EXPECT_EQ(Dump(value), R"({"name":"é\u007f\u009b\u200f\n"})");
  EXPECT_EQ(Json::parse(Dump(value)), value);
  EXPECT_EQ(DumpForPage({{"rows", {"\xc2\x9b", 1}}}), R"({"rows":["\\xc2\\x9b",1]})");
}

}  // namespace
}  // namespace weft
