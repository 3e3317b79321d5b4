// Agents that fall silent, come back, or are of another release; and clocks that are set.
#include <algorithm>
#include <memory>

#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

constexpr Text kNodes = "\nNodeName=n[1-2]\nPartitionName=p Nodes=ALL Default=YES\n";

// Job 1 runs on n1, whose agent has just been lost.
class NotResponding : public testing::Test {
 protected:
  void Start(const std::string& settings) {
    c_ = std::make_unique<TestCluster>(absl::StrCat(settings, kNodes));
    c_->Submit("-t600");
    c_->Do([](Core& core) {
      core.DisconnectAgent(TestCluster::kAgent);
      return 0;
    });
  }
  uint32_t Restarts() { return c_->View("1").job.restarts; }
  NodeState State() { return c_->snapshot().node(0).record.state(); }
  void ReportFenced(Time unresponsive_since) {
    c_->Do([unresponsive_since](Core& core) {
      core.AcceptFence({"n1", unresponsive_since});
      return 0;
    });
  }

  std::unique_ptr<TestCluster> c_;
};

TEST_F(NotResponding, TheNodeGoesDownAndItsJobIsTakenUpWhenItReturns) {
  Start("SlurmdTimeout=100");
  c_->Advance(Duration(99));
  EXPECT_EQ(State(), NodeState::kInService);
  c_->Advance(hours(5));
  EXPECT_EQ(State(), NodeState::kDown);
  c_->TakeOrders();
  c_->Attach();
  EXPECT_EQ(State(), NodeState::kInService);
  EXPECT_EQ(c_->Status("1"), "RUNNING");
  EXPECT_EQ(Restarts(), 0);
  EXPECT_EQ(std::ranges::count(c_->TakeOrders(), OrderKind::kLaunch, &Order::kind), 0);
}

TEST_F(NotResponding, WithoutReturnToServiceTheNodeStaysDown) {
  Start("ReturnToService=0");
  c_->Advance(hours(1));
  c_->Attach();
  EXPECT_EQ(State(), NodeState::kDown);
}

TEST_F(NotResponding, ANewBootIdRequeuesTheJob) {
  Start("");
  c_->agent_steps().clear();
  c_->Attach("another");
  EXPECT_EQ(Restarts(), 1);
}

TEST_F(NotResponding, AnAdministratorsWordRequeuesTheJob) {
  Start("");
  ASSERT_OK(c_->Do([](Core& core) { return core.UpdateNodes(Admin(), {"n1", "DRAIN", "why"}); }));
  EXPECT_EQ(Restarts(), 0);
  ASSERT_OK(c_->Do([](Core& core) { return core.UpdateNodes(Admin(), {"n1", "DOWN", "off"}); }));
  EXPECT_EQ(Restarts(), 1);
}

TEST_F(NotResponding, AFenceCountsOnlyForTheOutageThatItWasAskedIn) {
  Start("FenceProgram=/fence");
  c_->Advance(hours(1));
  ReportFenced(TestCluster::kStart - Duration(1));
  EXPECT_EQ(Restarts(), 0);
  ReportFenced(TestCluster::kStart);
  EXPECT_EQ(Restarts(), 1);
}

TEST_F(NotResponding, ALeaseIsWaitedOutWithAMargin) {
  Start("JobLeaseTimeout=200");
  c_->Advance(Duration(206));
  EXPECT_EQ(Restarts(), 0);
  c_->Advance(Duration(1));
  EXPECT_EQ(Restarts(), 1);
}

TEST(Agents, MayBeOneReleaseOffAndNoMore) {
  TestCluster c{std::string(kNodes)};
  uint64_t agent = 10;
  const auto greet = [&](uint32_t protocol) {
    return c.Do([&](Core& core) {
      return core.ConnectAgent(AgentId(++agent), {.node = "n1", .protocol = protocol});
    });
  };
  EXPECT_OK(greet(kProtocol - 1));
  EXPECT_OK(greet(kProtocol + 1));
  EXPECT_FAILS(greet(kProtocol + 2), "they may differ by one");
}

TEST(Agents, AHelloThatWasOvertakenIsRefused) {
  TestCluster c{std::string(kNodes)};
  ASSERT_OK(c.Do([](Core& core) { return core.ConnectAgent(AgentId(3), {.node = "n1"}); }));
  EXPECT_FAILS(c.Do([](Core& core) { return core.ConnectAgent(AgentId(2), {.node = "n1"}); }),
               "has connected again");
}

TEST(Agents, AnEndThatIsReportedTwiceIsForgottenThoughOtherNodesGoOn) {
  TestCluster c(absl::StrCat("PrivateShm=yes", kNodes));
  c.Do([](Core& core) {
    core.DisconnectAgent(TestCluster::kAgent);
    EXPECT_OK(core.ConnectAgent(AgentId(2), {"n1", "boot"}));
    return core.ConnectAgent(AgentId(3), {"n2", "boot"}).ok();
  });
  c.Submit("-N2");
  const auto forgotten = [&c](AgentId agent) {
    c.Do([agent](Core& core) {
      core.AcceptReport(agent, {{JobId(1), 0, StepKind::kExtern}, {}});
      return 0;
    });
    return std::ranges::count(c.TakeOrders(), OrderKind::kForget, &Order::kind);
  };
  EXPECT_EQ(forgotten(AgentId(3)), 1);
  EXPECT_EQ(forgotten(AgentId(3)), 1);
  EXPECT_EQ(forgotten(TestCluster::kAgent), 0);
}

TEST(Clock, WhenItIsSetNoTimeLimitChanges) {
  for (const Duration jump : {Duration(hours(100)), Duration(hours(-100))}) {
    TestCluster c{std::string(kNodes)};
    c.Submit("-t10");
    c.Advance(minutes(4));
    c.SetClock(jump);
    c.Advance(minutes(6) - Duration(1));
    EXPECT_EQ(c.Status("1"), "RUNNING");
    c.Advance(Duration(1));
    EXPECT_EQ(c.Status("1"), "COMPLETING");
  }
}

}  // namespace
}  // namespace weft
