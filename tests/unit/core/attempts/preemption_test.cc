#include <csignal>

#include "absl/strings/str_join.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::minutes;

std::string PreemptionConfig(const std::string& mode = "REQUEUE",
                             const std::string& nodes = "n[1-2]") {
  return absl::StrCat(
      "AccountingStorageEnforce=limits,qos PreemptType=preempt/qos PreemptMode=", mode,
      "\nNodeName=", nodes, " CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES\n");
}

std::string Accounts(const std::string& low = "", const std::string& normal = "") {
  return absl::StrCat("QOS=low ", low, "\nQOS=normal Preempt=low ", normal,
                      "\nAccount=a Users=ALL QOS=normal,low\n");
}

// Ends the jobs that have been told to stop, and returns them.
std::string Obey(TestCluster& c) {
  std::vector<std::string> jobs;
  for (const JobView& view : c.List({.filter = {.states = {JobState::kCompleting}}}))
    jobs.push_back(view.job.Label());
  for (const std::string& job : jobs) c.End(job, {.stopped = true});
  return absl::StrJoin(jobs, " ");
}

TEST(Preemption, TheVictimsAreThoseThatLoseTheLeastWork) {
  TestCluster c(PreemptionConfig(), Accounts());
  for (int i = 0; i < 4; ++i) c.Submit("-q low -w n1");
  c.Advance(minutes(10));
  const std::string young = c.Submit("-q low -w n2 -c4");
  c.Advance(minutes(5));
  // Each of the four has less to lose than the one, but together they have more.
  const std::string high = c.Submit("-c4");
  EXPECT_EQ(Obey(c), young);
  EXPECT_EQ(c.Nodes(high), "n2");
  EXPECT_EQ(c.View(young).job.restarts, 1);
}

TEST(Preemption, NoMoreAreTakenThanNeededAndNoneInVain) {
  TestCluster c(PreemptionConfig("CANCEL", "n1"), Accounts());
  c.Submit();
  const std::string two = c.Submit("-q low -c2");
  c.Submit("-q low");
  const std::string hopeless = c.Submit("-c4 -t5");
  EXPECT_EQ(Obey(c), "");
  c.Control(JobAction::kCancel, hopeless);
  const std::string high = c.Submit("-c2");
  EXPECT_EQ(Obey(c), two);
  EXPECT_EQ(c.Status(two), "PREEMPTED");
  EXPECT_EQ(c.Status(high), "RUNNING");
}

TEST(Preemption, JobsThatTheirLimitsWouldHoldBackTakeNobody) {
  TestCluster c(PreemptionConfig(), Accounts("", "MaxJobsPU=2"));
  c.Submit("-q low -a1-8");
  for (int i = 0; i < 5; ++i) c.Submit();
  EXPECT_EQ(c.List({.filter = {.states = {JobState::kCompleting}}}).size(), 2);
}

TEST(Preemption, TheRoomGoesToThePreemptorEvenAcrossARestart) {
  TestCluster c(PreemptionConfig("REQUEUE", "n1"),
                Accounts("GraceTime=120") + "QOS=plain\nAccount=b Users=ALL QOS=plain\n");
  const std::string first = c.Submit("-q low -c2");
  const std::string second = c.Submit("-q low -c2 --signal=R:USR1@60");
  c.TakeOrders();
  const std::string high = c.Submit("-c4");
  const std::vector<Order> orders = c.TakeOrders();
  ASSERT_EQ(orders.size(), 1);
  EXPECT_EQ(orders[0].signal, SIGUSR1);
  EXPECT_EQ(c.View(high).expected_start, c.now() + Duration(120));

  const std::string other = c.Submit("-A b -c2", User(7));
  c.Update(other, "Priority=4294967295");
  c.Restart();
  c.Attach();
  c.Advance(Duration(30));
  c.End(second);  // However it ends now, it was preempted.
  EXPECT_EQ(c.Running(), first);
  c.Advance(Duration(90));
  EXPECT_EQ(Obey(c), first);
  EXPECT_EQ(c.Running(), high);
  EXPECT_EQ(c.View(second).job.restarts, 1);
}

TEST(Preemption, NobodyIsTakenForWhatFreesItselfWithinTheGraceTime) {
  TestCluster c(PreemptionConfig(), Accounts("GraceTime=600"));
  const std::string low = c.Submit("-q low -c4");
  c.Submit("-c4 -t5");
  const std::string high = c.Submit("-c4");
  EXPECT_EQ(c.View(low).job.attempt->preempt_time, kNoTime);
  EXPECT_EQ(c.View(high).expected_start, c.now() + minutes(5));
}

TEST(Preemption, AJobIsSparedForItsExemptTimeAndCancelledIfItMayNotBeRequeued) {
  TestCluster c(PreemptionConfig("REQUEUE", "n1"), Accounts("PreemptExemptTime=1:30"));
  const std::string low = c.Submit("-q low -c4 --no-requeue");
  c.Submit();
  c.Advance(Duration(89));
  EXPECT_EQ(Obey(c), "");
  c.Advance(Duration(1));
  EXPECT_EQ(Obey(c), low);
  EXPECT_EQ(c.Status(low), "PREEMPTED");
}

TEST(Preemption, WithinAQosItTakesAHigherPriority) {
  TestCluster c(PreemptionConfig("CANCEL,WITHIN", "n1"), Accounts());
  const std::string first = c.Submit("-c4 --nice=50");
  c.Submit("--nice=60");
  EXPECT_EQ(Obey(c), "");
  c.Submit();
  EXPECT_EQ(Obey(c), first);
}

TEST(Preemption, ASuspendedJobKeepsItsMemoryAndItsPlace) {
  TestCluster c(PreemptionConfig("SUSPEND", "n1"), Accounts());
  const std::string low = c.Submit("-q low -c4 --mem=3000 -t10");
  const std::string large = c.Submit("--mem=2000");
  EXPECT_EQ(c.Status(low), "RUNNING");
  c.Control(JobAction::kCancel, large);
  const std::string high = c.Submit("--mem=500");
  const std::string also = c.Submit("--mem=500");
  const std::string later = c.Submit("-q low");
  c.Advance(minutes(30));
  c.End(high);
  EXPECT_EQ(c.Status(low) + c.Status(also) + c.Status(later), "SUSPENDEDRUNNINGResources");
  c.End(also);
  EXPECT_EQ(c.Running(), low);
  EXPECT_EQ(c.Status(low), "RUNNING");
  EXPECT_EQ(c.View(low).job.LimitTime(c.now()), c.now() + minutes(10));
}

TEST(Preemption, ByPartitionTheVictimsOwnSaysHow) {
  TestCluster c(
      "PreemptType=preempt/partition_prio PreemptMode=REQUEUE\nNodeName=n "
      "CPUs=2\nPartitionName=DEFAULT Nodes=n\n"
      "PartitionName=safe PreemptMode=OFF\nPartitionName=cheap PreemptMode=CANCEL "
      "GraceTime=10\nPartitionName=top PriorityTier=5\n");
  const std::string safe = c.Submit("-p safe");
  const std::string cheap = c.Submit("-p cheap");
  const std::string top = c.Submit("-p top");
  c.Submit("-p top");
  c.Advance(Duration(10));
  EXPECT_EQ(Obey(c), cheap);
  EXPECT_EQ(c.Status(cheap), "PREEMPTED");
  EXPECT_EQ(c.Running(), safe + " " + top);
}

}  // namespace
}  // namespace weft
