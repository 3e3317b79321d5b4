// When nodes are powered down and up, and what their jobs do meanwhile.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string PowerConfig(Text more) {
  return absl::StrCat(
      "SuspendProgram=/off ResumeProgram=/on ResumeFailProgram=/failed\n"
      "SuspendTime=100 SuspendTimeout=10 ResumeTimeout=120\n"
      "NodeName=n[1-4] CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n",
      more);
}

void PassSeconds(TestCluster& c, int seconds) {
  for (int i = 0; i < seconds; ++i) c.Advance(Duration(1));
}

TEST(PowerSaving, ATimeLimitBeginsOnceTheNodeIsUp) {
  TestCluster c(PowerConfig(""));
  PassSeconds(c, 110);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n[1-4]"));
  const std::string job = c.Submit("-t1 -N2");
  EXPECT_THAT(c.TakePrograms(), ElementsAre("ResumeProgram for n[1-2]"));
  PassSeconds(c, 90);
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kConfiguring);
  EXPECT_THAT(c.Why(job), HasSubstr("waits for n[1-2] to boot"));
  EXPECT_THAT(c.TakeOrders(), IsEmpty());
  EXPECT_EQ(c.Control(JobAction::kSuspend, job), "Job is not running");
  c.Attach();
  PassSeconds(c, 59);
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kRunning);
  PassSeconds(c, 1);
  EXPECT_EQ(c.Status(job), "COMPLETING");
}

TEST(PowerSaving, AJobWaitsForItsNodeThroughARestart) {
  TestCluster c(PowerConfig(""));
  PassSeconds(c, 110);
  const std::string job = c.Submit("--no-requeue -w n3");
  c.Restart();
  c.TakePrograms();
  PassSeconds(c, 120);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("ResumeFailProgram for n3"));
  EXPECT_EQ(c.View(job).job.state, JobState::kPending);
  EXPECT_EQ(StatusOf(c.snapshot().node(2).record).reason, "ResumeTimeout reached");
}

TEST(PowerSaving, AWideJobTakesEveryNodeThatIsOnBeforeItWakesAny) {
  TestCluster c(PowerConfig("SuspendExcNodes=n[3-4]\n"));
  PassSeconds(c, 110);
  c.TakePrograms();
  EXPECT_EQ(c.Nodes(c.Submit("-N3")), "n[1,3-4]");
  EXPECT_THAT(c.TakePrograms(), ElementsAre("ResumeProgram for n1"));
}

TEST(PowerSaving, ANodeIsWokenAheadOfAPlannedStart) {
  TestCluster c(PowerConfig(""));
  const std::string first = c.Submit("-t10 -N1 --exclusive");
  const std::string wide = c.Submit("-t10 -N4");
  PassSeconds(c, 479);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n[2-4]"));
  PassSeconds(c, 1);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("ResumeProgram for n[2-4]"));
  PassSeconds(c, 15);
  c.Attach();
  PassSeconds(c, 104);  // Longer than SuspendTime.
  c.End(first);
  EXPECT_EQ(DisplayState(c.View(wide).job), JobState::kRunning);
  EXPECT_THAT(c.TakePrograms(), IsEmpty());
}

TEST(PowerSaving, ACountKeepsThatManyIdleNodesOn) {
  TestCluster c(PowerConfig("SuspendExcNodes=n[1-4]:1\n"));
  c.Submit("-w n1");
  PassSeconds(c, 110);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n[3-4]"));
}

TEST(PowerSaving, TheRateSpreadsTheNodesOverMinutes) {
  TestCluster c(PowerConfig("SuspendRate=3\n"));
  PassSeconds(c, 159);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n[1-3]"));
  PassSeconds(c, 1);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n4"));
}

TEST(PowerSaving, ANodeHasTheLongestSuspendTimeOfItsPartitions) {
  TestCluster c(
      PowerConfig("PartitionName=quick Nodes=n[1-2] SuspendTime=5\nPartitionName=on Nodes=n[2-3] "
                  "SuspendTime=INFINITE\n"));
  PassSeconds(c, 200);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n1", "SuspendProgram for n4"));
}

TEST(PowerSaving, PoweringDownAsapDrainsTheNodeOnlyUntilItIsOff) {
  TestCluster c(PowerConfig("SuspendExcNodes=n[1-4]\n"));
  const std::string job = c.Submit("-w n1");
  ASSERT_OK(c.Do([](Core& core) { return core.UpdateNodes(Admin(), {"n1", "POWER_DOWN_ASAP"}); }));
  const std::string next = c.Submit("-w n1");
  EXPECT_EQ(c.Running(), job);
  c.End(job);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n1"));
  PassSeconds(c, 10);
  EXPECT_EQ(DisplayState(c.View(next).job), JobState::kConfiguring);
}

TEST(PowerSaving, AnUnknownNameDoesNotVoidTheOtherExclusions) {
  TestCluster c(PowerConfig("SuspendExcNodes=n[2-9]\n"));
  PassSeconds(c, 110);
  EXPECT_THAT(c.TakePrograms(), ElementsAre("SuspendProgram for n1"));
}

TEST(PowerSaving, ResumeTimeoutBeginsAnewAfterARestart) {
  TestCluster c(PowerConfig(""));
  PassSeconds(c, 110);
  const std::string job = c.Submit();
  PassSeconds(c, 119);
  c.Restart();
  PassSeconds(c, 10);
  c.Attach();
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kRunning);
}

TEST(PowerSaving, AJobThatIsCancelledWhileItsNodeBootsHasNotRun) {
  TestCluster c(PowerConfig(""));
  PassSeconds(c, 110);
  const std::string job = c.Submit();
  PassSeconds(c, 50);
  c.Control(JobAction::kCancel, job);
  EXPECT_EQ(c.View(job).job.Elapsed(c.now()), Duration());
}

TEST(Reboots, ANodeThatIsBackLateStaysDownIfItWasToBe) {
  TestCluster c("RebootProgram=/r\nNodeName=n1\n");
  ASSERT_OK(c.Do(
      [](Core& core) { return core.RebootNodes(Admin(), {.nodes = "n1", .next_state = "DOWN"}); }));
  PassSeconds(c, 61);
  c.Attach("second boot");
  EXPECT_EQ(c.snapshot().node(0).record.state(), NodeState::kDown);
}

constexpr const char* kRebootingCluster =
    "RebootProgram=/r\nNodeName=n1 CPUs=4\nPartitionName=p Nodes=ALL Default=YES\n";

TEST(Reboots, AJobWithRebootHasItsNodesToItselfAndWaitsForThem) {
  TestCluster c(kRebootingCluster);
  EXPECT_FAILS(c.TrySubmit("--reboot"), "only an administrator may reboot a job's nodes");
  const std::string earlier = c.Submit("-t5");
  const std::string job = c.Submit("--reboot -t5", Admin());
  EXPECT_FALSE(c.snapshot().node(0).record.IsRebooting());
  c.End(earlier);
  EXPECT_TRUE(c.snapshot().node(0).record.IsRebooting());
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kConfiguring);

  // An agent that connects again has not rebooted.
  c.Restart();
  c.Attach();
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kConfiguring);
  PassSeconds(c, 30);
  c.Attach("second boot");
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kRunning);
  EXPECT_EQ(c.View(job).job.restarts, 0);
  EXPECT_TRUE(c.snapshot().node(0).record.InService());
}

TEST(Reboots, AJobWhoseNodeDoesNotComeBackIsRequeued) {
  TestCluster c(kRebootingCluster);
  const std::string job = c.Submit("--reboot -t5", Admin());
  PassSeconds(c, 61);
  EXPECT_EQ(c.snapshot().node(0).record.state(), NodeState::kDown);
  EXPECT_EQ(c.View(job).job.state, JobState::kPending);
}

TEST(Reboots, AJobGoesOnWhenItsRebootingNodeIsResumed) {
  TestCluster c(kRebootingCluster);
  const std::string job = c.Submit("--reboot -t5", Admin());
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kConfiguring);
  ASSERT_OK(c.Do([](Core& core) { return core.UpdateNodes(Admin(), {"n1", "RESUME"}); }));
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kRunning);
}

TEST(Reboots, AJobWithRebootNeedsAProgram) {
  TestCluster c("NodeName=n1\nPartitionName=p Nodes=ALL Default=YES\n");
  EXPECT_FAILS(c.TrySubmit("--reboot", Admin()), "slurm.conf has no RebootProgram");
}

TEST(RequeueExit, ACancellationDuringTheEpilogStands) {
  TestCluster c(
      "RequeueExit=75 EpilogSlurmctld=/b\nNodeName=n1\nPartitionName=p Nodes=ALL Default=YES\n");
  const std::string job = c.Submit();
  c.End(job, {.exit_code = 75});
  c.Control(JobAction::kCancel, job);
  c.Do([](Core& core) {
    core.AcceptControllerHookEnd({JobId(1), 0, StepKind::kEpilog}, "");
    return true;
  });
  EXPECT_EQ(c.Status(job), "CANCELLED");
}

TEST(ControllerHooks, AJobDoesNotBeginOnANodeThatHasLostItsAgentMeanwhile) {
  TestCluster c("PrologSlurmctld=/a\nNodeName=n1\nPartitionName=p Nodes=ALL Default=YES\n");
  const std::string job = c.Submit();
  c.Restart();
  c.Do([](Core& core) {
    core.AcceptControllerHookEnd({JobId(1), 0, StepKind::kProlog}, "");
    return true;
  });
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kConfiguring);
  c.Attach();
  EXPECT_EQ(DisplayState(c.View(job).job), JobState::kRunning);
}

TEST(ControllerHooks, AreRunAgainAfterARestartAndHoldTheJobUntilTheyEnd) {
  TestCluster c(
      "PrologSlurmctld=/a EpilogSlurmctld=/b\nNodeName=n[1-2]\nPartitionName=p Nodes=ALL "
      "Default=YES\n");
  const auto end_hook = [&c](StepKind kind) {
    c.Do([kind](Core& core) {
      core.AcceptControllerHookEnd({JobId(1), 0, kind}, "");
      return true;
    });
  };
  const std::string job = c.Submit("-N2");
  c.Restart();
  c.Attach();
  EXPECT_THAT(c.TakePrograms(),
              ElementsAre("PrologSlurmctld for job 1", "PrologSlurmctld for job 1"));
  EXPECT_THAT(c.TakeOrders(), IsEmpty());
  end_hook(StepKind::kProlog);
  c.End(job);
  c.Restart();
  EXPECT_THAT(c.TakePrograms(),
              ElementsAre("EpilogSlurmctld for job 1", "EpilogSlurmctld for job 1"));
  EXPECT_EQ(c.Status(job), "COMPLETING");
  end_hook(StepKind::kEpilog);
  EXPECT_EQ(c.Status(job), "COMPLETED");
}

}  // namespace
}  // namespace weft
