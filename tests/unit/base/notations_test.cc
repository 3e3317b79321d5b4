#include "base/calendar.h"
#include "base/hostlist.h"
#include "base/index_set.h"
#include "base/signal_names.h"
#include "base/size.h"
#include "base/text.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(HostList, ExpandsAndFolds) {
  EXPECT_THAT(*ExpandHostList("r[1-2]n[09-10],login"),
              ElementsAre("r1n09", "r1n10", "r2n09", "r2n10", "login"));
  EXPECT_EQ(FoldHostList({"n8", "n9", "n10", "n12", "m1"}), "n[8-10,12],m1");
  EXPECT_EQ(FoldHostList({"n09", "n10", "n9"}), "n[09-10,9]");
  EXPECT_TRUE(HostLess("n9", "n10"));
}

TEST(HostList, RefusesHugeAndMalformedLists) {
  EXPECT_FAILS(ExpandHostList("n[1-99999999999]"), "262144");
  EXPECT_FAILS(ExpandHostList("a[1-1000]b[1-1000]"), "262144");
  for (const Text text : {"n[", "n[]", "n[2-1]", "n[a]", "n]", "n[1-[2]]"})
    EXPECT_FALSE(ExpandHostList(text).ok()) << text;
}

TEST(IndexSet, KeepsStepsAndSortsTheRest) {
  EXPECT_EQ(IndexSet::Parse("0-11:5")->ToString(), "0-10:5");
  EXPECT_EQ(IndexSet::Parse("0-11:5")->ToRanges(), "0,5,10");
  EXPECT_EQ(IndexSet::Parse("7,1-3,2")->ToString(), "1-3,7");
  EXPECT_EQ(IndexSet::Parse("1-9")->Minus(*IndexSet::Parse("3-5,9")).ToString(), "1-2,6-8");
  EXPECT_EQ(IndexSet::From({4, 1, 4, 2}).ToList(), "1,2,4");
  EXPECT_FAILS(IndexSet::Parse("1-99999999999"), "4000000");
  EXPECT_FAILS(IndexSet::Parse("5-1"), "backwards");
}

TEST(TimeLimit, ReadsEveryFormAndRoundsUpToMinutes) {
  const std::map<Text, Text> forms = {{"90", "01:30:00"},       {"0:01", "00:01:00"},
                                      {"1-0", "1-00:00:00"},    {"1-0:0:0", "1-00:00:00"},
                                      {"2-3:04", "2-03:04:00"}, {"48:00:00", "2-00:00:00"},
                                      {"infinite", "UNLIMITED"}};
  for (const auto& [text, shown] : forms) EXPECT_EQ(FormatClock(*ParseTimeLimit(text)), shown);
  for (const Text text : {"", "1h", "1:2:3:4", "-5", "1.5", "99999999999"})
    EXPECT_FALSE(ParseTimeLimit(text).ok()) << text;
}

TEST(Size, ReadsSuffixesInAnyCase) {
  const std::map<Text, int64_t> forms = {
      {"800mb", 800}, {"380gb", 389120}, {"1T", 1048576}, {"1K", 1}, {"12", 12}};
  for (const auto& [text, mib] : forms) EXPECT_EQ(ParseSize(text)->value(), mib);
  for (const Text text : {"", "-1", "1X", "G", "99999999999999999999T"})
    EXPECT_FALSE(ParseSize(text).ok()) << text;
  EXPECT_EQ(FormatSize(Mib(379904)), "371G");
  EXPECT_EQ(FormatSize(Mib(380000)), "380000M");
}

TEST(Calendar, ABareTimeIsTheNextSuchTime) {
  const absl::TimeZone zone = absl::FixedTimeZone(3600);
  const Time now = *ParseTime("2030-02-28T15:00:00", kNoTime, Outlook::kFuture, zone);
  const auto read = [&](Text text, Outlook outlook) {
    return FormatTime(*ParseTime(text, now, outlook, zone), zone);
  };
  EXPECT_EQ(read("14:00", Outlook::kFuture), "2030-03-01T14:00:00");
  EXPECT_EQ(read("14:00", Outlook::kPast), "2030-02-28T14:00:00");
  EXPECT_EQ(read("now+90minutes", Outlook::kFuture), "2030-02-28T16:30:00");
  EXPECT_EQ(read("now-1days", Outlook::kPast), "2030-02-27T15:00:00");
  EXPECT_FALSE(ParseTime("2030-02-30", now, Outlook::kFuture, zone).ok());
}

TEST(Signal, ByNameOrNumber) {
  for (const Text text : {"USR1", "sigusr1", "10"}) EXPECT_EQ(*ParseSignal(text), 10);
  EXPECT_FALSE(ParseSignal("65").ok());
}

TEST(Text, UsersTextStaysText) {
  EXPECT_EQ(Printable("a\nb\x1b[31m é"), "a\\nb\\x1b[31m é");
  EXPECT_EQ(ShellQuoted("it's $x"), "'it'\\''s $x'");
  EXPECT_THAT(DescribeLookalike("-\u2013partition"), HasSubstr("U+2013"));
  EXPECT_EQ(DescribeLookalike("--name=é"), "");
}

}  // namespace
}  // namespace weft
