// Accrue limits, and the QOS flags and keys that change how other limits apply.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

std::string FlagsConfig(const std::string& more = "", const std::string& partition = "") {
  return "AccountingStorageEnforce=limits,qos PriorityWeightAge=10080 " + more +
         "\nNodeName=n[1-2] CPUs=8\nPartitionName=p Nodes=ALL Default=YES\nPartitionName=half "
         "Nodes=n1 " +
         partition + "\n";
}

class Accrual : public testing::Test {
 protected:
  Accrual() { c_.Submit("-N2 --exclusive", User(1)); }

  // The labels of the waiting records that accrue.
  std::string Accruing() {
    std::string labels;
    for (const JobView& view : c_.List({})) {
      if (view.job.state == JobState::kPending && view.job.accrue_time != kNoTime)
        absl::StrAppend(&labels, labels.empty() ? "" : " ", view.job.Label());
    }
    return labels;
  }

  TestCluster c_{FlagsConfig(), "Account=lab Users=user1,user2\n"};
};

TEST_F(Accrual, AgeCountsFromAJobsTurn) {
  ASSERT_OK(c_.Manage("modify account lab set MaxJobsAccrue=1"));
  for (const uint32_t uid : {1, 1, 2}) c_.Submit("", User(uid));
  EXPECT_EQ(Accruing(), "2 4");
  EXPECT_THAT(c_.Why("3"),
              testing::HasSubstr("MaxJobsAccrue of user1's association with account lab is 1"));
  c_.Advance(std::chrono::minutes(100));
  c_.Control(JobAction::kHold, "2");
  c_.Control(JobAction::kRelease, "2");
  EXPECT_EQ(Accruing(), "3 4");
  c_.Advance(std::chrono::minutes(10));
  c_.Restart();
  EXPECT_NEAR(c_.View("3").priority, 10, 1);
  EXPECT_NEAR(c_.View("4").priority, 110, 1);
  EXPECT_EQ(c_.View("2").priority, 1);
}

TEST_F(Accrual, UsersUnderAGroupLimitTakeTurnsByAge) {
  ASSERT_OK(c_.Manage("modify account lab set GrpJobsAccrue=1"));
  for (const uint32_t uid : {1, 2, 1}) c_.Submit("", User(uid));
  for (const std::string job : {"2", "3", "4"}) {
    EXPECT_EQ(Accruing(), job);
    c_.Control(JobAction::kCancel, job);
  }
}

TEST_F(Accrual, EachTaskOfAnArrayCounts) {
  ASSERT_OK(c_.Manage("modify qos normal set MaxJobsAccruePerAccount=3"));
  c_.Submit("", User(2));
  c_.Submit("-a 1-9", User(1));
  EXPECT_EQ(Accruing(), "2 3_[1-2]");
  c_.Control(JobAction::kCancel, "2");
  EXPECT_EQ(Accruing(), "3_[1-2] 3_3");
}

TEST_F(Accrual, AJobThatMayNotBeginYetTakesNoTurn) {
  ASSERT_OK(c_.Manage("modify qos normal set MaxJobsAccruePerUser=2"));
  c_.Submit("-H", User(1));
  ASSERT_EQ(c_.Update("2", "StartTime=now+1hour"), "");
  c_.Control(JobAction::kRelease, "2");
  c_.Submit("", User(1));
  EXPECT_EQ(Accruing(), "3");
  c_.Advance(std::chrono::hours(1));
  EXPECT_EQ(Accruing(), "2 3");
}

TEST_F(Accrual, ALimitThatIsRaisedOrLiftedLetsJobsAccrueFromThen) {
  ASSERT_OK(c_.Manage("modify qos normal set GrpJobsAccrue=0"));
  for (int i = 0; i < 3; ++i) c_.Submit("", User(1));
  EXPECT_EQ(Accruing(), "");
  ASSERT_OK(c_.Manage("modify qos normal set GrpJobsAccrue=2"));
  EXPECT_EQ(Accruing(), "2 3");
  ASSERT_OK(c_.Manage("modify qos normal set GrpJobsAccrue=-1"));
  const Time lifted = c_.now();
  c_.Advance(std::chrono::hours(1));
  c_.Restart();
  EXPECT_EQ(c_.View("4").job.accrue_time, lifted);
}

TEST(QosFlags, RelativeLimitsFollowTheClusterOrThePartition) {
  const std::string accounts =
      "QOS=normal Flags=Relative MaxTRESPerJob=cpu=50\nQOS=part Flags=Relative "
      "MaxTRESPerJob=cpu=50\nAccount=lab Users=user1\n";
  TestCluster c(FlagsConfig("", "QOS=part"), accounts);
  EXPECT_EQ(c.Status(c.Submit("-p half -n5", User(1))), "QOSMaxCpuPerJobLimit");
  EXPECT_EQ(c.Status(c.Submit("-p half -n4", User(1))), "RUNNING");
  const std::string large = c.Submit("-n9", User(1));
  EXPECT_EQ(c.Status(large), "QOSMaxCpuPerJobLimit");
  ASSERT_OK(c.Reconfigure(FlagsConfig("\nNodeName=n3 CPUs=2", "QOS=part"), accounts));
  EXPECT_EQ(c.Status(large), "RUNNING");
}

TEST(QosFlags, LimitFactorScalesOnlyTheAssociationsLimits) {
  TestCluster c(FlagsConfig(),
                "QOS=wide LimitFactor=2 MaxTRESPerJob=cpu=5\nAccount=lab Users=user1 "
                "QOS=normal,wide GrpTRES=cpu=3\n");
  EXPECT_EQ(c.Status(c.Submit("-q normal -n4", User(1))), "AssocGrpCpuLimit");
  EXPECT_EQ(c.Status(c.Submit("-q wide -n6", User(1))), "QOSMaxCpuPerJobLimit");
  EXPECT_EQ(c.Status(c.Submit("-q wide -n5", User(1))), "RUNNING");
  EXPECT_EQ(c.Status(c.Submit("-q wide -n2", User(1))), "AssocGrpCpuLimit");
}

TEST(QosFlags, UsageFactorSafeCountsTheFactorBeforeAJobStarts) {
  const auto status = [](const std::string& release, const std::string& flags) {
    TestCluster c(
        "AccountingStorageEnforce=safe SlurmCompatibility=" + release +
            "\nNodeName=n\nPartitionName=p Nodes=n Default=YES\n",
        "QOS=normal UsageFactor=2 " + flags + "\nAccount=lab Users=user1 GrpTRESMins=cpu=15\n");
    return c.Status(c.Submit("-t10", User(1)));
  };
  EXPECT_EQ(status("24.11", ""), "RUNNING");
  EXPECT_EQ(status("24.11", "Flags=UsageFactorSafe"), "AssocGrpCPUMinutesLimit");
  EXPECT_EQ(status("22.05", ""), "AssocGrpCPUMinutesLimit");
}

TEST(QosFlags, AUsageThresholdHoldsJobsUntilTheFairShareRecovers) {
  TestCluster c(FlagsConfig(), "QOS=normal UsageThreshold=0.5\nAccount=lab Users=user1,user2\n");
  ASSERT_OK(c.Manage("modify user user1 set RawUsage=1000"));
  EXPECT_EQ(c.Status(c.Submit("", User(1))), "RUNNING");
  ASSERT_OK(c.Manage("modify qos normal set Flags=EnforceUsageThreshold"));
  const std::string job = c.Submit("", User(1));
  EXPECT_EQ(c.Status(job), "QOSUsageThreshold");
  EXPECT_THAT(c.Why(job), testing::HasSubstr("QOS normal requires at least 0.5 (UsageThreshold)"));
  ASSERT_OK(c.Manage("modify user user2 set RawUsage=9000"));
  EXPECT_EQ(c.Status(job), "RUNNING");
}

TEST(QosFlags, NoRoomIsKeptForAJobBelowMinPrioThreshold) {
  TestCluster c(FlagsConfig(), "Account=lab Users=user1 MinPrioThreshold=30\n");
  c.Submit("-t600", User(1));
  const std::string wide = c.Submit("-N2 --exclusive", User(1));
  EXPECT_FALSE(c.View(wide).start_is_reserved);
  EXPECT_EQ(c.Status(c.Submit("-t900", User(1))), "RUNNING");
  c.Advance(std::chrono::minutes(35));
  EXPECT_TRUE(c.View(wide).start_is_reserved);
  EXPECT_NE(c.Status(c.Submit("-t1200", User(1))), "RUNNING");
}

}  // namespace
}  // namespace weft
