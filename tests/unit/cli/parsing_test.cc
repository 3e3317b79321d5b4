#include "cli/format/table.h"
#include "cli/options/batch_script.h"
#include "cli/options/options.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

absl::StatusOr<BatchScript> Read(const std::string& lines) {
  return ReadBatchScript("job.sh", "#!/bin/sh\n" + lines);
}

TEST(BatchScript, SplitsDirectivesAsAShellWould) {
  const auto script = Read(
      "#SBATCH\t-J 'a # b'  --comment=\"it's\"\\ ok\t# réglé \u2013 \u201cx\u201d\n#SBATCH -J "
      "a\u2013b\n");
  ASSERT_OK(script);
  EXPECT_THAT(script->directives.at(0).words, ElementsAre("-J", "a # b", "--comment=it's ok"));
  EXPECT_EQ(script->directives.at(1).where, "job.sh:3");
  EXPECT_THAT(script->warnings, IsEmpty());
  EXPECT_FAILS(Read("#SBATCH -J 'open\n"), "job.sh:2: a quote is not closed");
}

TEST(BatchScript, NamesTheLineAndTheCharacterThatOnlyLooksRight) {
  const std::map<std::string, std::string> lines = {{" -\u2013partition=Def", "U+2013"},
                                                    {" \u2013-mem 32G", "U+2013"},
                                                    {" \u2014nodes=1", "U+2014"},
                                                    {" -J \u201cx\u201d", "U+201C"},
                                                    {"\u00a0-N1", "U+00A0"},
                                                    {" -N\u00a01", "U+00A0"}};
  for (const auto& [line, character] : lines) {
    EXPECT_THAT(MessageOf(Read("\n#SBATCH" + line)),
                testing::AllOf(HasSubstr("job.sh:3: "), HasSubstr(character)));
  }
}

TEST(BatchScript, WarnsOfDirectivesThatDoNothing) {
  const auto script = Read(
      "#SBTACH -N2\n#sbatch -N2\n  #SBATCH -N2\n##SBATCH -N2\n# SBATCH -N2\n#SBATCH -o "
      "$HOME/x\nset -e\n#SBATCH --gres=gpu\n");
  EXPECT_THAT(
      script->warnings,
      ElementsAre(
          HasSubstr("job.sh:2: "), HasSubstr("job.sh:3: "), HasSubstr("job.sh:4: "),
          HasSubstr("job.sh:7: "),
          HasSubstr(
              "job.sh:9: this #SBATCH is ignored, since it comes after the command at job.sh:8")));
  EXPECT_EQ(script->directives.size(), 1);
}

TEST(BatchScript, ConvertsLineEndsOnlyWhereThatIsSafe) {
  const auto script = ReadBatchScript("job.sh", "\xEF\xBB\xBF#!/bin/sh\r\n#SBATCH -N2\r\necho\r\n");
  EXPECT_EQ(script->text, "#!/bin/sh\n#SBATCH -N2\necho\n");
  EXPECT_EQ(script->warnings.size(), 2);
  EXPECT_FAILS(Read("cat <<E\ndata\r\nE\n"), "line 3 of job.sh ends in CRLF and line 1 in LF");
  EXPECT_FAILS(ReadBatchScript("job.sh", "#!/bin/sh\recho\r"), "CR alone");
  EXPECT_FAILS(ReadBatchScript("job.sh", std::string("\xFF\xFE#\0!\0", 6)), "UTF-16");
}

TEST(Options, AreReadAsGetoptReadsThem) {
  std::string name;
  std::string nice;
  bool hold = false;
  const Options options = {{"name", 'J', "X", "", SetText(name)},
                           {"nice", 0, "[N]", "", SetText(nice)},
                           {"hold", 'H', "", "", SetFlag(hold)},
                           Unsupported("reboot", 0, "", "never")};
  const auto apply = [&](const Words& words) {
    return ApplyOptions(options, words, Operands::kEndOptions);
  };
  EXPECT_THAT(*apply({"-HJ", "-x", "--nice", "5", "-Jy"}), ElementsAre("5", "-Jy"));
  EXPECT_TRUE(hold && name == "-x" && nice.empty());
  EXPECT_THAT(*apply({"--na=a=b", "--", "-H"}), ElementsAre("-H"));
  EXPECT_EQ(name, "a=b");
  EXPECT_FAILS(apply({"--n"}), "is ambiguous; possibilities: '--name' '--nice'");
  EXPECT_FAILS(apply({"--hold=1"}), "doesn't allow an argument");
  EXPECT_FAILS(apply({"-J"}), "requires an argument");
  EXPECT_FAILS(apply({"--hodl"}), "did you mean --hold?");
  EXPECT_FAILS(apply({"--reboot"}), "--reboot is not supported: never");
}

TEST(Table, WidthsCountCharactersAndNeverSplitOne) {
  EXPECT_EQ(FitText("été", 2, false), "ét");
  EXPECT_EQ(FitText("été", 4, true), " été");
  EXPECT_EQ(FitText("étés", 2, true, "+"), "é+");
  EXPECT_FAILS(ParseLetterFormat("%999999999999i", {{'i', "Id", "ID"}}), "Invalid field width");
  EXPECT_FAILS(ParseLetterFormat("%", {{'i', "Id", "ID"}}), "Invalid format");
}

}  // namespace
}  // namespace weft
