#include "node/job_environment.h"
#include "node/step_table.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;
using enum OrderKind;

constexpr StepId kFirst{JobId(7), 0};
constexpr StepId kSecond{JobId(7), 1};

TEST(StepTable, ARepeatedLaunchStartsNothing) {
  StepTable runs;
  EXPECT_EQ(runs.Accept({kLaunch, kFirst}).orders.size(), 1);
  EXPECT_THAT(runs.Accept({kLaunch, kFirst}).orders, IsEmpty());
  runs.Ended(kFirst, {});
  EXPECT_THAT(runs.Accept({kLaunch, kFirst}).orders, IsEmpty());
}

TEST(StepTable, AnEndIsReportedUntilItIsAcknowledged) {
  StepTable runs;
  runs.Adopt(kFirst, std::nullopt);
  EXPECT_THAT(runs.Accept({kForget, kFirst}).orders, IsEmpty());
  runs.Ended(kFirst, {.exit_code = 3});
  EXPECT_THAT(runs.Unacknowledged(),
              ElementsAre(Field(&Report::result, Field(&StepResult::exit_code, 3))));
  EXPECT_EQ(runs.Accept({kForget, kFirst}).orders.size(), 1);
  EXPECT_THAT(runs.Known(), IsEmpty());
}

TEST(StepTable, TwoAttemptsOfAJobNeverRunTogether) {
  StepTable runs;
  runs.Adopt(kFirst, std::nullopt);
  EXPECT_THAT(runs.Accept({kLaunch, kSecond}).orders, IsEmpty());
  EXPECT_THAT(runs.Accept({kSuspend, kSecond}).orders, IsEmpty());
  EXPECT_THAT(runs.Ended(kFirst, {}).orders,
              ElementsAre(Field(&Order::kind, kLaunch), Field(&Order::kind, kSuspend)));
}

TEST(StepTable, ARunThatIsStoppedBeforeItsTurnNeverStarts) {
  StepTable runs;
  runs.Adopt(kFirst, std::nullopt);
  runs.Accept({kLaunch, kSecond});
  EXPECT_THAT(runs.Accept({kStop, kSecond}).reports, ElementsAre(Field(&Report::step_id, kSecond)));
  EXPECT_THAT(runs.Ended(kFirst, {}).orders, IsEmpty());
}

TEST(StepTable, AReplacedControllerIsNotObeyed) {
  StepTable runs;
  runs.Accept({kLaunch, kFirst, 2});
  EXPECT_THAT(runs.Accept({kStop, kFirst, 1}).orders, IsEmpty());
}

TEST(StepTable, AnOrderOfALaterReleaseIsPassedOver) {
  StepTable runs;
  runs.Accept({kLaunch, kFirst});
  EXPECT_THAT(runs.Accept({static_cast<OrderKind>(200), kFirst}).orders, IsEmpty());
}

TEST(JobEnvironment, TheSubmittersOwnJobIsNotInherited) {
  EXPECT_THAT(JoinVariables(InheritVariables({"SLURM_ARRAY_TASK_ID=4", "SLURM_MEM_PER_CPU=1",
                                              "SLURM_TIME_FORMAT=%s", "A=1", "A=x=y", "junk"})),
              ElementsAre("A=x=y", "SLURM_TIME_FORMAT=%s"));
  EXPECT_EQ(FoldCounts({2, 2, 2, 1, 2}), "2(x3),1,2");
}

TEST(JobEnvironment, TheJobsChoiceOfLimitsOverridesTheConfigurations) {
  const Launch launch{.propagated_limits = {"ALL"}, .withheld_limits = {"MEMLOCK"}};
  Environment environment{.limits = {{"MEMLOCK", 1}, {"STACK", 2}}};
  EXPECT_THAT(PropagatedLimits(launch, environment),
              ElementsAre(Field(&ResourceLimit::name, "STACK")));
  environment.propagated_limits = {"MEMLOCK"};
  EXPECT_THAT(PropagatedLimits(launch, environment),
              ElementsAre(Field(&ResourceLimit::name, "MEMLOCK")));
}

}  // namespace
}  // namespace weft
