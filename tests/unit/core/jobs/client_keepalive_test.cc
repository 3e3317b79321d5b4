#include "core/jobs/client_keepalive.h"

#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

class ClientKeepaliveTest : public testing::Test {
 protected:
  using Kind = ClientSign::Kind;

  static std::string Config(int inactive_limit) {
    return absl::StrCat("InactiveLimit=", inactive_limit,
                        "\nSlurmdTimeout=0\nNodeName=n1 CPUs=1 RealMemory=1000\n"
                        "PartitionName=main Nodes=ALL Default=YES\n");
  }
  void SetInactiveLimit(int seconds) { ASSERT_OK(cluster_.Reconfigure(Config(seconds))); }

  // The node has room for one job.
  JobId Allocate(bool attended = true) {
    Submission submission{.spec = {.name = "salloc", .work_dir = "/"}};
    submission.spec.interactive = true;
    submission.spec.attended = attended;
    return cluster_
        .Do([&](Core& core) {
          return core.Submit(User(1000), submission, std::make_shared<const Payload>());
        })
        .value()
        .id;
  }

  void Run(absl::FunctionRef<void(Core&)> event) {
    cluster_.Do([event](Core& core) {
      event(core);
      return 0;
    });
  }
  void Sign(JobId id, Kind kind, Duration age = {}) {
    Run([&](Core& core) { core.AcceptClientSign({id, kind, age}); });
  }
  void KeepSigning(JobId id, Kind kind, int seconds) {
    for (int passed = 0; passed < seconds; passed += 5) {
      Wait(5);
      Sign(id, kind);
    }
  }
  void Wait(int seconds) { cluster_.Advance(Duration(seconds)); }

  // The job's state, once its node has reported the end of everything that it was told to stop.
  JobState StateOf(JobId id) {
    const auto state = [&] { return cluster_.View(absl::StrCat(id.value())).job.state; };
    if (state() != JobState::kCompleting) return state();
    for (const StepId step : std::vector(cluster_.agent_steps())) {
      if (step.job == id)
        Run([&](Core& core) { core.AcceptReport(TestCluster::kAgent, {step, {.stopped = true}}); });
    }
    return state();
  }

  // The job must be left alone for so many more seconds, and end in the second after.
  void ExpectEndAfter(JobId id, int seconds, JobState outcome) {
    const JobState before = StateOf(id);
    Wait(seconds);
    EXPECT_EQ(StateOf(id), before);
    EXPECT_FALSE(HasEnded(before));
    Wait(1);
    EXPECT_EQ(StateOf(id), outcome);
  }

  TestCluster cluster_{Config(0)};
};

TEST_F(ClientKeepaliveTest, AJobIsCancelledAMinuteAfterItsLastSign) {
  const JobId id = Allocate();
  KeepSigning(id, Kind::kConnected, 300);
  ExpectEndAfter(id, 60, JobState::kCancelled);
}

TEST_F(ClientKeepaliveTest, APendingJobIsCancelledTooButDoesNotTimeOut) {
  SetInactiveLimit(10);
  Allocate(/*attended=*/false);
  const JobId id = Allocate();
  EXPECT_EQ(StateOf(id), JobState::kPending);
  ExpectEndAfter(id, 60, JobState::kCancelled);
}

TEST_F(ClientKeepaliveTest, ASignCountsFromWhenItWasGiven) {
  const JobId id = Allocate();
  Wait(50);
  Sign(id, Kind::kActive, Duration(20));
  Sign(id, Kind::kActive, Duration(45));
  ExpectEndAfter(id, 40, JobState::kCancelled);
}

TEST_F(ClientKeepaliveTest, AClusterOfSeveralHostsWaitsTenMinutes) {
  const JobId id = Allocate();
  ASSERT_OK(cluster_.Do(
      [](Core& core) { return core.EnrolHost("n1", "enrolment", core.live().sequence); }));
  ExpectEndAfter(id, 600, JobState::kCancelled);
}

TEST_F(ClientKeepaliveTest, AHangUpCancelsAtOnce) {
  const JobId running = Allocate();
  const JobId pending = Allocate();
  for (const JobId id : {pending, running}) {
    Run([id](Core& core) { core.AcceptHangUp(id); });
    EXPECT_EQ(StateOf(id), JobState::kCancelled);
  }
}

TEST_F(ClientKeepaliveTest, AnUnattendedJobNeedsNoClient) {
  SetInactiveLimit(10);
  const JobId id = Allocate(/*attended=*/false);
  Run([id](Core& core) { core.AcceptHangUp(id); });
  Wait(3600);
  EXPECT_EQ(StateOf(id), JobState::kRunning);
}

TEST_F(ClientKeepaliveTest, AStoppedClientLosesItsJobAtInactiveLimit) {
  SetInactiveLimit(20);
  const JobId id = Allocate();
  KeepSigning(id, Kind::kActive, 100);
  KeepSigning(id, Kind::kConnected, 15);
  ExpectEndAfter(id, 5, JobState::kTimeout);
  EXPECT_EQ(cluster_.View(absl::StrCat(id.value())).reason, "InactiveLimit");
}

TEST_F(ClientKeepaliveTest, ANewInactiveLimitAppliesToRunningJobs) {
  const JobId id = Allocate();
  Wait(5);
  SetInactiveLimit(20);
  ExpectEndAfter(id, 15, JobState::kTimeout);
}

TEST_F(ClientKeepaliveTest, TimeWithAStepDoesNotCount) {
  const JobId id = Allocate();
  const auto grant = cluster_.Do([id](Core& core) {
    return core.CreateStep(User(1000),
                           {.job = id, .resources = {.min_nodes = 1, .max_nodes = 1, .tasks = 1}});
  });
  ASSERT_OK(grant);
  const StepId step = cluster_.agent_steps().back();
  Wait(1000);
  Run([step](Core& core) { core.AcceptReport(TestCluster::kAgent, {step, {}}); });
  ExpectEndAfter(id, 60, JobState::kCancelled);
}

TEST_F(ClientKeepaliveTest, TimeWithoutTheNodesAgentDoesNotCount) {
  const JobId id = Allocate();
  Run([](Core& core) { core.DisconnectAgent(TestCluster::kAgent); });
  Wait(1000);
  cluster_.Attach();
  ExpectEndAfter(id, 60, JobState::kCancelled);
}

TEST_F(ClientKeepaliveTest, ANewControllerGivesTheFullTimeAgain) {
  Allocate(/*attended=*/false);
  const JobId id = Allocate();
  Wait(50);
  cluster_.Restart();
  ExpectEndAfter(id, 60, JobState::kCancelled);
}

TEST_F(ClientKeepaliveTest, AClockStepDoesNotChangeTheTimeLeft) {
  for (const Duration jump : {Duration(86'400), Duration(-2 * 86'400)}) {
    const JobId id = Allocate();
    Wait(20);
    cluster_.SetClock(jump);
    ExpectEndAfter(id, 40, JobState::kCancelled);
  }
}

TEST_F(ClientKeepaliveTest, SignsCauseNoCommitAndNoPass) {
  const JobId running = Allocate();
  const JobId pending = Allocate();
  const size_t commits = cluster_.commits().size();
  const auto plan = cluster_.snapshot().plan;
  for (int seconds = 0; seconds < 120; seconds += 5) {
    Wait(5);
    for (const JobId id : {running, pending}) Sign(id, Kind::kActive);
  }
  EXPECT_EQ(cluster_.commits().size(), commits);
  EXPECT_EQ(cluster_.snapshot().plan, plan);  // Each pass makes a new one.
  EXPECT_EQ(StateOf(pending), JobState::kPending);
}

}  // namespace
}  // namespace weft
