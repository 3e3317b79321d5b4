#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum JobAction;

constexpr const char* kConfig =
    "NodeName=n CPUs=2 RealMemory=1000\nPartitionName=p Nodes=n Default=YES "
    "MaxTime=60\nPartitionName=club Nodes=n AllowGroups=club\n";
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const StepResult kStopped{.signal = 15, .stopped = true};

auto IsOrder(OrderKind kind) { return Field(&Order::kind, kind); }

class JobsTest : public testing::Test {
 protected:
  TestCluster c{kConfig};
};

TEST_F(JobsTest, ARepeatedSubmissionMakesOneJob) {
  const std::string id = c.Submit("--key=k");
  c.Restart();
  EXPECT_EQ(c.Submit("--key=k"), id);
  EXPECT_NE(c.Submit("--key=k", User(1001)), id);
}

TEST_F(JobsTest, ARefusalChangesNothing) {
  const size_t commits = c.commits().size();
  EXPECT_FAILS(c.TrySubmit("--mem=1001"), "1001M");
  EXPECT_FAILS(c.TrySubmit("-a 0-1001"), "index 1001 is not below MaxArraySize, which is 1001");
  EXPECT_FAILS(c.TrySubmit("-J " + std::string(5000, 'x')),
               "has 5000 bytes, and the limit is 4096");
  EXPECT_FAILS(c.TrySubmit("--nice=-1"), "Access/permission denied");
  EXPECT_FAILS(c.TrySubmit("-p club"), "User's group not permitted");
  EXPECT_FAILS(c.TrySubmit("-n 2000000000"), "over the limit");
  EXPECT_EQ(c.commits().size(), commits);
  EXPECT_EQ(c.Submit("-p club", User(1000, {"club"})), "1");
}

TEST_F(JobsTest, AJobOverALimitWaitsWithAWarningUnlessLimitsAreEnforced) {
  const std::string id = c.Submit("-t 0");
  EXPECT_EQ(c.Status(id), "PartitionTimeLimit");
  EXPECT_THAT(
      c.View(id).job.spec->warnings,
      ElementsAre(HasSubstr("asks for UNLIMITED, but partition p allows at most 01:00:00")));
}

TEST_F(JobsTest, TheWarningAndTheLimitComeOnTimeAndSuspensionDelaysThem) {
  const std::string id = c.Submit("-t 10 --signal=B:USR1@60");
  c.Control(kSuspend, id);
  c.Advance(Duration(5000));
  c.Control(kResume, id);
  c.TakeOrders();
  c.Advance(Duration(539));
  EXPECT_THAT(c.TakeOrders(), IsEmpty());
  c.Advance(Duration(60));
  EXPECT_THAT(c.TakeOrders(), ElementsAre(IsOrder(OrderKind::kSignal)));
  c.Advance(Duration(1));
  EXPECT_THAT(c.TakeOrders(), ElementsAre(Field(&Order::cause, "DUE TO TIME LIMIT")));
  c.End(id, kStopped);
  EXPECT_EQ(c.Status(id), "TIMEOUT");
  EXPECT_EQ(c.View(id).job.Elapsed(c.now()), Duration(600));
}

TEST_F(JobsTest, AJobThatEndedInTimeIsNoTimeoutHoweverLateTheNews) {
  const std::string id = c.Submit("-t 1");
  const Time end = c.now() + Duration(30);
  c.Advance(Duration(600));
  c.End(id, {.end_time = end});
  EXPECT_EQ(c.Status(id), "COMPLETED");
  EXPECT_EQ(c.View(id).job.end_time, end);
}

TEST_F(JobsTest, ASuspendedJobLendsItsCoresButNotItsMemory) {
  c.Control(kSuspend, c.Submit("-n2 --mem=600"));
  EXPECT_EQ(c.Status(c.Submit("--mem=400")), "RUNNING");
  EXPECT_EQ(c.Status(c.Submit("--mem=1")), "Resources");
}

TEST_F(JobsTest, ARequeuedJobIsEligibleAtOnceUntilItKeepsFailingQuickly) {
  const std::string id = c.Submit();
  std::vector<int64_t> waits;
  for (int i = 0; i < 5; ++i) {
    c.Control(kRequeue, id);
    c.End(id, kStopped);
    waits.push_back((c.View(id).job.begin_time - c.now()).count());
    c.Advance(Duration(waits.back() + (i == 3 ? 60 : 0)));
    EXPECT_EQ(c.Status(id), "RUNNING");
  }
  EXPECT_THAT(waits, ElementsAre(0, 0, 5, 10, 0));
  EXPECT_EQ(c.List({.lookback = Lookback::kHistory, .earlier_runs = true}).size(), 6);
}

TEST_F(JobsTest, MailIsSentOnceForEachEventAskedFor) {
  const std::string id =
      c.Submit("-t 10 --mail-type=TIME_LIMIT_50,TIME_LIMIT_90,TIME_LIMIT,REQUEUE");
  c.Submit("--mail-type=INVALID_DEPEND -d afterok:" + id);
  c.Control(kRequeue, id);
  c.End(id, kStopped);
  c.Advance(Duration(400));
  c.Restart();
  c.Attach();
  c.Advance(Duration(200));
  c.End(id, kStopped);
  EXPECT_THAT(c.TakeMail(), ElementsAre(HasSubstr("Requeued"),
                                        HasSubstr("Reached 50% of time limit, Run time 00:05:00"),
                                        HasSubstr("Reached 90% of time limit, Run time 00:09:00"),
                                        HasSubstr("Failed, Run time 00:10:00, TIMEOUT"),
                                        HasSubstr("Job_id=2 Name= Invalid dependency")));
}

TEST_F(JobsTest, AnEndedJobCanBeRequeuedUnlessItForbidsThat) {
  const std::string id = c.Submit();
  c.End(id);
  EXPECT_EQ(c.Control(kRequeue, id), "");
  EXPECT_EQ(c.Status(id), "RUNNING");
  EXPECT_THAT(c.Control(kRequeue, c.Submit("--no-requeue")), HasSubstr("presently disabled"));
}

TEST_F(JobsTest, AJobThatCanNoLongerMeetItsDeadlineEnds) {
  const std::string id =
      c.Submit(absl::StrCat("-H -t10 --deadline=uts", UnixSeconds(c.now()) + 700));
  c.Advance(Duration(100));
  EXPECT_EQ(c.Status(id), "JobHeldUser");
  c.Advance(Duration(1));
  EXPECT_EQ(c.Status(id), "DEADLINE");
}

TEST_F(JobsTest, AnArrayIsOneRecordUntilItsTasksPartWays) {
  const std::string a = c.Submit("-H -a 1-1000");
  EXPECT_EQ(c.List().size(), 1);
  c.Control(kCancel, a + "_[10-19]");
  c.Control(kRelease, a + "_500");
  c.Update(a + "_7", "TimeLimit=5");
  std::vector<std::string> labels;
  for (const JobView& view : c.List())
    labels.push_back(view.job.Label() + " " + std::string(StateCode(view.job.state)));
  EXPECT_THAT(labels, testing::UnorderedElementsAre(
                          "1_[10-19] CA", "1_[1-6,8-9,20-499,501-1000] PD", "1_500 R", "1_7 PD"));
}

TEST_F(JobsTest, AThrottleCoversTasksThatWereSplitOffOrRequeued) {
  const std::string a = c.Submit("-a 1-3%1");
  c.Update(a + "_3", "Comment=mine");
  EXPECT_EQ(c.Running(), "1_1");
  c.Control(kRequeueHold, a + "_1");
  c.End(a + "_1", kStopped);
  c.Control(kRelease, a);
  EXPECT_EQ(c.Running(), "1_2");
  c.End(a + "_2");
  EXPECT_EQ(c.Running(), "1_1");
}

TEST_F(JobsTest, AnUpdateIsAllOrNothing) {
  const std::string id = c.Submit("-H -J old");
  EXPECT_THAT(c.Update(id, "JobName=new MinMemoryNode=9G"),
              HasSubstr("Requested node configuration is not available"));
  EXPECT_THAT(c.Update(id, "JobName=new TimeLimt=5"), HasSubstr("did you mean TimeLimit?"));
  EXPECT_EQ(c.View(id).job.spec->name, "old");
}

TEST_F(JobsTest, NoActionTouchesAnotherUsersJob) {
  const std::string running = c.Submit();
  const std::string held = c.Submit("-H");
  const size_t commits = c.commits().size();
  c.TakeOrders();
  for (int action = 0; action <= static_cast<int>(kUpdate); ++action) {
    for (const std::string& id : {running, held}) {
      EXPECT_THAT(c.Control(static_cast<JobAction>(action), id, User(1001)),
                  HasSubstr("Access/permission denied"));
    }
  }
  EXPECT_EQ(c.commits().size(), commits);
  EXPECT_THAT(c.TakeOrders(), IsEmpty());
}

TEST_F(JobsTest, AUserCannotCarryAnAdministratorsExemptionElsewhereOrWeakenTheirHold) {
  const std::string id = c.Submit("-H -p club -t 10", User(1000, {"club"}));
  EXPECT_EQ(c.Update(id, "TimeLimit=600"), "");
  c.Control(kHold, id);
  c.Control(kUserHold, id, User(1000));
  EXPECT_EQ(c.Status(id), "JobHeldAdmin");
  EXPECT_EQ(c.Update(id, "Partition=p", User(1000)), "");
  c.Control(kRelease, id);
  EXPECT_EQ(c.Status(id), "PartitionTimeLimit");
}

TEST_F(JobsTest, AfterARestartALaunchIsRepeatedOnlyIfTheAgentNeverGotIt) {
  c.Submit();
  c.Submit();
  const StepId missed = c.agent_steps().back();
  c.agent_steps().pop_back();
  c.TakeOrders();
  c.Restart();
  c.Attach();
  EXPECT_THAT(c.TakeOrders(), ElementsAre(testing::AllOf(IsOrder(OrderKind::kLaunch),
                                                         Field(&Order::step_id, missed))));
}

TEST_F(JobsTest, AStopThatTheAgentMissedIsRepeated) {
  const std::string id = c.Submit();
  c.Restart();
  c.Control(kCancel, id);
  EXPECT_EQ(c.Status(id), "COMPLETING");
  c.TakeOrders();
  c.Attach();
  EXPECT_THAT(c.TakeOrders(), ElementsAre(IsOrder(OrderKind::kStop)));
}

TEST_F(JobsTest, ARebootRequeuesOrFailsTheNodesJobs) {
  const std::string again = c.Submit();
  const std::string once = c.Submit("--no-requeue");
  c.agent_steps().clear();
  c.Attach("another boot");
  EXPECT_EQ(c.Status(again), "RUNNING");
  EXPECT_EQ(c.View(again).job.restarts, 1);
  EXPECT_EQ(c.Status(once), "NODE_FAIL");
}

TEST_F(JobsTest, ARunThatWasGivenUpIsStoppedWhenItsNodeReturns) {
  const std::string id = c.Submit();
  c.Restart();
  EXPECT_OK(c.Do([](Core& core) { return core.UpdateNodes(Admin(), {"n", "down", "gone"}); }));
  EXPECT_THAT(c.Status(id), HasSubstr("ReqNodeNotAvail"));
  c.TakeOrders();
  c.Attach();
  EXPECT_THAT(c.TakeOrders(), ElementsAre(IsOrder(OrderKind::kStop)));
}

TEST(TimeLimits, TheOwnerOfAWaitingJobMayRaiseItsLimitAsFarAsASubmissionCouldRun) {
  TestCluster c(
      "AccountingStorageEnforce=limits\nNodeName=n\nPartitionName=p Nodes=n Default=YES "
      "MaxTime=90\n",
      "QOS=normal\nQOS=brief MaxWall=20\nAccount=all Users=ALL QOS=normal,brief\n");
  const std::string job = c.Submit("-H -t 10");
  EXPECT_EQ(c.Update(job, "TimeLimit=90", User(1000)), "");
  EXPECT_THAT(c.Update(job, "TimeLimit=+1", User(1000)),
              HasSubstr("Requested time limit is invalid"));
  EXPECT_EQ(c.View(job).job.time_limit, std::chrono::minutes(90));
  EXPECT_THAT(c.Update(c.Submit("-H -t 10 -q brief"), "TimeLimit=21", User(1000)),
              HasSubstr("MaxWall"));
  // What an administrator has allowed is no ground for more.
  const std::string favoured = c.Submit("-H -t 10 -q brief");
  EXPECT_EQ(c.Update(favoured, "TimeLimit=30"), "");
  EXPECT_THAT(c.Update(favoured, "TimeLimit=31", User(1000)), HasSubstr("MaxWall"));
  EXPECT_THAT(c.Update(c.Submit("-t 10"), "TimeLimit=11", User(1000)),
              HasSubstr("raise the time limit of a job that has started"));
}

TEST_F(JobsTest, AnArraysIndexesMayStandInBrackets) {
  for (const Text array : {"[1,3-4]%2", "[1,3-4%2]"}) {
    const std::string id = c.Submit(absl::StrCat("-H -a ", array));
    EXPECT_EQ(c.View(id).job.Label(), id + "_[1,3-4%2]");
  }
  for (const Text array : {"[1-2", "1-2]", "[1]2", "[]"})
    EXPECT_FAILS(c.TrySubmit(absl::StrCat("-a ", array)), "Invalid job array specification");
}

TEST_F(JobsTest, AConfigurationThatWouldStrandJobsIsRefused) {
  c.Submit();
  const auto apply = [this](const std::string& text) {
    return c.Do([&](Core& core) { return core.Reconfigure(Admin(), ClusterFrom(text)); });
  };
  EXPECT_FAILS(apply("NodeName=n\nPartitionName=q Nodes=n\n"),
               "removing partition p would strand 1 job (1)");
  EXPECT_FAILS(apply("NodeName=m\nPartitionName=p Nodes=m\n"),
               "removing node n would strand 1 job (1)");
  EXPECT_OK(apply("NodeName=m,n\nPartitionName=p Nodes=ALL Default=YES\n"));
  EXPECT_EQ(c.View(c.Submit()).job.attempt->allocation->HostList(), "m");
  EXPECT_EQ(c.Status(c.Submit()), "Resources");
}

TEST_F(JobsTest, APartitionEditOutlastsARestartAndIsReportedWhenTheFileUndoesIt) {
  EXPECT_OK(c.Do([](Core& core) {
    return core.EditPartition(Admin(), {EditKind::kUpdate, "p", {{"State", "DOWN"}}});
  }));
  c.Restart();
  c.Attach();
  const std::string id = c.Submit();
  EXPECT_EQ(c.Status(id), "PartitionDown");
  EXPECT_THAT(*c.Reconfigure(kConfig), HasSubstr("PartitionName=p State=DOWN"));
  EXPECT_EQ(c.Status(id), "RUNNING");
}

}  // namespace
}  // namespace weft
