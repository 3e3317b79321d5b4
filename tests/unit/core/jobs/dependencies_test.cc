#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using ::testing::HasSubstr;
using enum JobAction;

class DependenciesTest : public testing::Test {
 protected:
  TestCluster c{"NodeName=n CPUs=64\nPartitionName=p Nodes=n Default=YES\n"};
};

TEST_F(DependenciesTest, AreJudgedFromHistoryHoweverOld) {
  const std::string failed = c.Submit();
  c.End(failed, {.exit_code = 1});
  c.Advance(std::chrono::days(400));
  c.Restart();
  c.Attach();
  EXPECT_EQ(c.Status(c.Submit("-d afterok:" + failed)), "DependencyNeverSatisfied");
  EXPECT_EQ(c.Status(c.Submit("-d afternotok:" + failed)), "RUNNING");
  EXPECT_FAILS(c.TrySubmit("-d afterok:999"),
               "Job dependency problem: there has never been a job 999");
}

TEST_F(DependenciesTest, SurviveARestart) {
  const std::string array = c.Submit("-a 1-2");
  const std::string ok = c.Submit("-d afterok:" + array);
  const std::string any = c.Submit("-d afterany:" + array);
  c.End(array + "_1", {.exit_code = 1});
  c.Restart();
  c.Attach();
  EXPECT_EQ(c.Status(any), "Dependency");
  c.End(array + "_2");
  EXPECT_EQ(c.Status(ok), "DependencyNeverSatisfied");
  EXPECT_EQ(c.Status(any), "RUNNING");
}

TEST_F(DependenciesTest, AfterCountsItsDelayFromTheStart) {
  const std::string first = c.Submit("-H");
  const std::string second = c.Submit("-d after:" + first + "+2");
  c.Advance(Duration(1000));
  c.Control(kRelease, first);
  c.Advance(Duration(119));
  EXPECT_EQ(c.Status(second), "Dependency");
  EXPECT_EQ(c.Status(c.Submit("-d after:" + first + "+1")), "RUNNING");
  c.Advance(Duration(1));
  EXPECT_EQ(c.Status(second), "RUNNING");
}

TEST_F(DependenciesTest, AQuestionMarkMeansAnyOne) {
  const std::string a = c.Submit();
  const std::string b = c.Submit();
  const std::string either = c.Submit("-d afterok:" + a + "?afterok:" + b);
  c.End(a, {.exit_code = 1});
  EXPECT_EQ(c.Status(either), "Dependency");
  c.End(b);
  EXPECT_EQ(c.Status(either), "RUNNING");
}

TEST_F(DependenciesTest, AfterCorrSeesTasksThatEndedBeforeAndAfterItsSubmission) {
  const std::string a = c.Submit("-a 1-4");
  c.End(a + "_1");
  c.End(a + "_2", {.exit_code = 1});
  const std::string b = c.Submit("-a 1-4 -d aftercorr:" + a);
  c.End(a + "_4");
  EXPECT_EQ(c.Status(b + "_1"), "RUNNING");
  EXPECT_EQ(c.Status(b + "_2"), "DependencyNeverSatisfied");
  EXPECT_EQ(c.Status(b + "_3"), "Dependency");
  EXPECT_EQ(c.Status(b + "_4"), "RUNNING");
  c.End(a + "_3");
  EXPECT_EQ(c.Status(b + "_3"), "RUNNING");
}

TEST_F(DependenciesTest, ARequeueIsNotAnEnd) {
  const std::string a = c.Submit();
  const std::string b = c.Submit("-d afterany:" + a);
  c.Control(kRequeue, a);
  c.End(a, {.signal = 15, .stopped = true});
  EXPECT_EQ(c.Status(b), "Dependency");
}

TEST_F(DependenciesTest, ALongChainIsCancelledWithoutRecursion) {
  const std::string first = c.Submit("-H");
  std::string last = first;
  for (int i = 0; i < 3000; ++i)
    last = c.Submit(absl::StrCat("--kill-on-invalid-dep -d afterok:", last));
  c.Control(kCancel, first);
  EXPECT_EQ(c.Status(last), "CANCELLED");
}

TEST_F(DependenciesTest, ACycleIsRefused) {
  const std::string a = c.Submit("-H");
  const std::string b = c.Submit("-d afterok:" + a);
  EXPECT_THAT(c.Update(a, "Dependency=afterany:" + b), HasSubstr("Circular job dependency"));
}

TEST_F(DependenciesTest, ASingletonAlsoWaitsForALaterJobThatRuns) {
  const std::string first = c.Submit("-J x");
  const std::string single = c.Submit("-J x -d singleton");
  const std::string later = c.Submit("-J x");
  c.End(first);
  EXPECT_EQ(c.Status(single), "Dependency");
  c.Update(later, "JobName=y");
  EXPECT_EQ(c.Status(single), "RUNNING");
}

}  // namespace
}  // namespace weft
