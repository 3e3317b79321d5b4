// The drain that follows an agent's registration, beside drains for other causes.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

class HardwareCheck : public testing::Test {
 protected:
  static constexpr AgentId kAgent{2};

  void SetUp() override {
    ASSERT_OK(c_.Do([](Core& core) {
      core.DisconnectAgent(TestCluster::kAgent);
      return core.ConnectAgent(kAgent, {"n1", "boot", {}, /*awaits_setup=*/true});
    }));
  }
  // Each returns why the node is drained afterwards.
  std::string Hear(const Registration& registration) {
    c_.Do([&](Core& core) {
      core.AcceptRegistration(kAgent, registration);
      return 0;
    });
    return StatusOf(c_.snapshot().node(0).record).reason;
  }
  std::string Hear(StepId step_id, const StepResult& result) {
    c_.Do([&](Core& core) {
      core.AcceptReport(kAgent, {step_id, result});
      return 0;
    });
    return StatusOf(c_.snapshot().node(0).record).reason;
  }
  std::string Answer(std::vector<std::string> faults) {
    return Hear({.faults = std::move(faults)});
  }
  std::string Volunteer(std::vector<std::string> faults) {
    return Hear({.faults = std::move(faults), .unasked = true});
  }

  TestCluster c_{"NodeName=n1\nPartitionName=p Nodes=ALL Default=YES\n"};
};

TEST_F(HardwareCheck, AnUnaskedSurveyDoesNotAnswerASetup) {
  Volunteer({});
  EXPECT_FALSE(c_.snapshot().node(0).Usable());
  EXPECT_EQ(Answer({"no driver"}), "no driver");
  EXPECT_EQ(Volunteer({}), "");
  EXPECT_TRUE(c_.snapshot().node(0).Usable());
}

TEST_F(HardwareCheck, AnAdministratorsDrainStays) {
  Answer({"no driver"});
  ASSERT_OK(c_.Do([](Core& core) { return core.UpdateNodes(Admin(), {"n1", "DRAIN", "fan"}); }));
  EXPECT_EQ(Volunteer({}), "fan");
}

TEST_F(HardwareCheck, AFaultOfAJobOutlastsIt) {
  Answer({"no driver"});
  Hear({JobId(1)}, {.fault = "Kill task failed"});
  EXPECT_EQ(Volunteer({}), "Kill task failed");
}

TEST_F(HardwareCheck, ItOutlastsAFailedHealthCheck) {
  constexpr StepId kCheck{kNoJob, 0, StepKind::kHealthCheck};
  Hear(kCheck, {.launch_error = "too hot", .node = "n1"});
  EXPECT_EQ(Answer({"no driver"}), "Health check failed: too hot");
  EXPECT_EQ(Hear(kCheck, {.node = "n1"}), "no driver");
}

}  // namespace
}  // namespace weft
