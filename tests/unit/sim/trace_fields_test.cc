#include <gmock/gmock.h>

#include "sim/workload.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct SacctRecord {
  std::string submit = "100";
  std::string elapsed = "60";
  std::string size = "1";

  Workload Read() const {
    return ReadWorkload(absl::StrCat("JobID|Submit|Elapsed|Timelimit|ReqTRES\n1|", submit, "|",
                                     elapsed, "|UNLIMITED|", size, "\n"),
                        absl::FixedTimeZone(3600))
        .value();
  }
};

TEST(TraceFields, ADateWithItsYearFirstIsRead) {
  for (const char* text :
       {"2026-03-04T10:00:00", "2026-03-04 10:00:00", "2026-03-04 10:00", "2026/03/04 10:00:00",
        "2026.03.04-10:00:00", "2026-03-04T10:00:00.250", "2026-03-04T09:00:00Z",
        "2026-03-04 11:00:00+02:00", "2026-03-04 04:00:00 -0500", "1772614800"}) {
    const Workload workload = SacctRecord{.submit = text}.Read();
    ASSERT_EQ(workload.jobs.size(), 1) << text;
    EXPECT_EQ(workload.jobs[0].submit, FromUnixSeconds(1772614800)) << text;
  }
}

TEST(TraceFields, AnyOtherDateIsReported) {
  for (const char* text :
       {"03/04/2026 10:00:00", "04.03.2026 10:00", "26-03-04 10:00:00", "2026-03-04",
        "2026-02-30T10:00:00", "2026-03-04 10:00:00 PM", "4 Mar 10:00", "10:00:00", "46085.41667",
        "1.77E+09", "1,772,614,800", "1772614800000", "99999999999999999999", "infinite-future"})
    EXPECT_THAT(SacctRecord{.submit = text}.Read().complaints, ElementsAre(HasSubstr("2: Submit")))
        << text;
}

TEST(TraceFields, ADurationIsReadOrReported) {
  for (const auto& [text, seconds] : std::map<std::string, int>{
           {"90", 90}, {"01:30", 90}, {"26:00:05", 93605}, {"1-02:00:05", 93605}})
    EXPECT_EQ(SacctRecord{.elapsed = text}.Read().jobs.at(0).runtime, Duration(seconds)) << text;
  for (const char* text :
       {"1-02", "1-02:03", "1-24:00:00", "00:75", "1,200", "1.5", "-5", "1:2:3:4"})
    EXPECT_THAT(SacctRecord{.elapsed = text}.Read().complaints,
                ElementsAre(HasSubstr("2: Elapsed")))
        << text;
}

TEST(TraceFields, ASizeIsReadOrReported) {
  EXPECT_EQ(SacctRecord{.size = "2K"}.Read().jobs.at(0).request->tasks, 2048);
  EXPECT_EQ(SacctRecord{.size = "cpu=1, mem=1.50G"}.Read().jobs.at(0).request->memory.size,
            Mib(1536));
  for (const char* text : {"cpu=1,mem=1,50G", "cpu=1,024", "1,024", "1.50K", "4 cores"})
    EXPECT_EQ(SacctRecord{.size = text}.Read().malformed, 1) << text;
}

TEST(TraceFields, ATraceSurvivesASpreadsheetOrADataFrame) {
  const Workload workload =
      ReadWorkload(R"("JobID";"User";"Submit";"ElapsedRaw";"TimelimitRaw";"NCPUS"
"7.0";"ann";"100.0";"60.0";"2.00";"4.0"
;;;;;
7.0;;100;60;;4
1.23E+06;bo;100;60;2;4
8;bo;100;1.000;2;4
)",
                   absl::UTCTimeZone())
          .value();
  ASSERT_EQ(workload.jobs.size(), 1);
  EXPECT_EQ(workload.jobs[0].label, "7");
  EXPECT_EQ(workload.jobs[0].runtime, Duration(60));
  EXPECT_EQ(*workload.jobs[0].request, (ResourceRequest{.time_limit = Duration(120), .tasks = 4}));
  EXPECT_THAT(workload.complaints, ElementsAre(HasSubstr("5: JobID"), HasSubstr("6: Elapsed")));
}

TEST(TraceFields, SwfNeverTakesTheLeadingDigitsOfAField) {
  for (const char* text : {"2026-03-04", "1,000", "1e3", "10:00", "1.5", "1.000"}) {
    const Workload workload =
        ReadWorkload(absl::StrCat("1 ", text, " -1 5 1 -1 -1 1 9 -1 1 1 1 -1 1 -1 -1 -1\n"),
                     absl::UTCTimeZone())
            .value();
    EXPECT_THAT(workload.complaints, ElementsAre(HasSubstr("1: field 2"))) << text;
  }
}

}  // namespace
}  // namespace weft
