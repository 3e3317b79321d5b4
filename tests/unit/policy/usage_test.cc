#include <cmath>

#include "policy/billing.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using testing::DoubleNear;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::string kNodes = "NodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL Default=YES\n";
constexpr char kLab[] = "Account=lab Users=user1,user2\n";

TEST(Usage, HalvesInAHalfLife) {
  TestCluster c("PriorityDecayHalfLife=1-0\n" + kNodes, kLab);
  ASSERT_OK(c.Manage("modify user user1 set RawUsage=1000000"));
  c.Advance(hours(24));
  EXPECT_THAT(c.Share("lab").used.billed,
              DoubleNear(1e6 * std::pow(1 - (0.693 / 86400), 86400), 1e-3));
}

TEST(Usage, IsTheSameWhetherOrNotTheControllerRestarts) {
  std::vector<double> totals;
  for (const bool restarts : {false, true}) {
    TestCluster c("PriorityDecayHalfLife=1:00:00\n" + kNodes, kLab);
    c.Submit("-n3", User(2));
    for (int round = 0; round < 20; ++round) {
      const std::string job = c.Submit("-n2", User(1));
      c.Advance(Duration(137));
      c.End(job);
      if (!restarts) continue;
      c.Restart();
      c.Attach();
    }
    c.Advance(minutes(10));
    totals.push_back(c.Share("lab").used.billed);
  }
  EXPECT_GT(totals[0], 10000);
  EXPECT_THAT(totals[1], DoubleNear(totals[0], 1e-6));
}

TEST(Usage, LeavesOutSuspensionAndTheTimeBeforeALateReport) {
  TestCluster c("PriorityDecayHalfLife=0\n" + kNodes, kLab);
  const std::string job = c.Submit("-n2", User(1));
  c.Advance(Duration(100));
  c.Control(JobAction::kSuspend, job);
  c.Advance(hours(1));
  c.Control(JobAction::kResume, job);
  const Time end = c.now() + Duration(50);
  c.Advance(hours(1));
  c.End(job, {.end_time = end});
  c.Advance(Duration(2));
  EXPECT_EQ(c.Share("lab/user1").used.billed, 2 * 150);
}

TEST(Usage, IsScaledByTheQosAndClearedWithEachPeriod) {
  TestCluster c("PriorityDecayHalfLife=0 PriorityUsageResetPeriod=DAILY\n" + kNodes,
                std::string("QOS=normal UsageFactor=0.5\n") + kLab);
  c.Submit("-n4", User(1));
  c.Advance(hours(15));  // The clock starts at 08:00.
  EXPECT_EQ(c.Share("lab").used.billed, 2 * 15 * 3600);
  c.Advance(hours(3));
  EXPECT_EQ(c.Share("lab").used.billed, 2 * 2 * 3600);
}

TEST(Usage, StaysWithAnAccountThatAUserLeavesAndMovesWithOneThatMoves) {
  TestCluster c(kNodes);
  for (const char* sentence :
       {"add account a,b", "add account sub parent=a", "add user ann account=sub",
        "modify user ann set RawUsage=70", "delete user ann", "modify account sub set parent=b"})
    ASSERT_OK(c.Manage(sentence));
  EXPECT_EQ(c.Share("a").used.billed, 0);
  EXPECT_EQ(c.Share("b").used.billed, 70);
}

TEST(FairTree, TiedAccountsPoolTheirUsersAndATiedUserRanksWithTheBest) {
  TestCluster c(kNodes, "Account=a Users=a1,a2\nAccount=b Users=b1,b2\n");
  for (const char* usage : {"a1 set RawUsage=10", "a2 set RawUsage=90", "b1 set RawUsage=40",
                            "b2 set RawUsage=60", "root set RawUsage=100"})
    ASSERT_OK(c.Manage(std::string("modify user ") + usage));
  std::vector<double> ranks;
  for (const char* name : {"root/root", "a/a1", "b/b1", "b/b2", "a/a2"})
    ranks.push_back(std::round(c.Share(name).fair_share * 5));
  EXPECT_THAT(ranks, testing::ElementsAre(5, 5, 3, 2, 1));
}

TEST(Billing, SumsOrTakesTheLargest) {
  const Partition partition{.billing_weights =
                                *ParseTresWeights("CPU=1,Mem=0.25G,GRES/gpu=2,license/x=1.5")};
  const TresValues held = TresOf(1, Mib(32768), 1, {{"gpu", "a", 3}}, {{"x", "", 2}});
  EXPECT_EQ(Billing(partition, BillingRule::kSum, held), 1 + 8 + 6 + 3);
  EXPECT_EQ(Billing(partition, BillingRule::kLargest, held), 8 + 3);
  EXPECT_EQ(Billing(partition, BillingRule::kLargestPlusGres, held), 8 + 6 + 3);
}

TEST(Priority, AgeCountsFromWhenAJobIsFreeToStartAndATierOutranksIt) {
  TestCluster c(
      "PriorityWeightAge=1000 PriorityMaxAge=10:00:00\nNodeName=n\nPartitionName=p Nodes=n "
      "Default=YES\nPartitionName=top Nodes=n PriorityTier=2\n");
  const std::string running = c.Submit();
  const std::string held = c.Submit("-H");
  const std::string free = c.Submit();
  c.Advance(hours(4));
  c.Control(JobAction::kRelease, held);
  c.Advance(hours(7));
  EXPECT_EQ(c.View(held).priority, 700);
  EXPECT_EQ(c.View(free).priority, 1000);
  const std::string top = c.Submit("-p top");
  c.End(running);
  EXPECT_EQ(c.Running(), top);
  c.End(top);
  EXPECT_EQ(c.Running(), free);
}

TEST(UsageReport, DividesTheClustersTime) {
  TestCluster c(kNodes, kLab);
  const auto mark = [&c](const char* state) {
    ASSERT_OK(c.Do([&](Core& core) { return core.UpdateNodes(Admin(), {"n2", state, "test"}); }));
  };
  mark("drain");
  const std::string job = c.Submit("-n3", User(1));
  const std::string blocked = c.Submit("-n2", User(2));
  c.Advance(hours(1));
  c.Control(JobAction::kCancel, blocked);
  c.End(job);
  mark("resume");
  ASSERT_OK(c.Reserve("m", "StartTime=now Duration=30 Users=root Nodes=n1 Flags=MAINT"));
  c.Advance(hours(2));
  const UsageReport report =
      c.Report(TestCluster::kStart - hours(5), TestCluster::kStart + hours(2));
  const auto cpu_hours = [](const TresValues& seconds) {
    return ValueOf(seconds, kCpuTres) / 3600;
  };
  EXPECT_THAT(
      (std::vector{cpu_hours(report.capacity), cpu_hours(report.allocated), cpu_hours(report.down),
                   cpu_hours(report.planned_down), cpu_hours(report.planned)}),
      testing::ElementsAre(16, 3, 4, 2, 1));
}

}  // namespace
}  // namespace weft
