#include "absl/strings/str_join.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

class StepsTest : public testing::Test {
 protected:
  // Each node's ranks and CPUs, or the refusal.
  std::string Create(const std::string& job, StepRequest request,
                     const Caller& caller = User(1000)) {
    request.job = ParseJobRef(job)->id;
    const auto grant = c.Do([&](Core& core) { return core.CreateStep(caller, request); });
    if (!grant.ok()) return MessageOf(grant);
    return absl::StrJoin(grant->step.nodes, " ", [](std::string* text, const StepNode& node) {
      absl::StrAppend(text, node.slot, ":", node.ranks.ToRanges(), "@", node.cpus.ToRanges());
    });
  }
  void EndStep(const std::string& job, uint32_t step, const StepResult& result = {}) {
    c.Do([&](Core& core) {
      core.AcceptReport(
          TestCluster::kAgent,
          {{ParseJobRef(job)->id, 0, step == 0 ? StepKind::kBatch : StepKind::kSrun, step},
           result});
      return 0;
    });
  }

  TestCluster c{
      "NodeName=n[1-3] Sockets=1 CoresPerSocket=4 ThreadsPerCore=2\nPartitionName=p Nodes=ALL "
      "Default=YES\n"};
};

TEST_F(StepsTest, RanksAreDealtInBlocksInTurnOrInPlanes) {
  const std::string job = c.Submit("-N2 --ntasks-per-node=4");
  EXPECT_EQ(Create(job, {.overlap = true}), "0:0-3@0-3 1:4-7@0-3");
  EXPECT_EQ(
      Create(job,
             {.resources = {.tasks = 5}, .distribution = Distribution::kCyclic, .overlap = true}),
      "0:0,2,4@0-3 1:1,3@0-3");
  EXPECT_EQ(Create(job, {.distribution = Distribution::kPlane, .plane_size = 2, .overlap = true}),
            "0:0-1,4-5@0-3 1:2-3,6-7@0-3");
  EXPECT_EQ(Create(job, {.resources = {.tasks = 1}, .first_node = 1, .overlap = true}), "1:0@0-3");
}

TEST_F(StepsTest, ExactStepsFillTheJobAndThenWait) {
  const std::string job = c.Submit("-N2 --ntasks-per-node=2 --hint=nomultithread");
  const StepRequest one{.resources = {.tasks = 1}, .exact = true};
  for (const Text expected : {"0:0@0-1", "0:0@2-3", "1:0@0-1", "1:0@2-3"})
    EXPECT_EQ(Create(job, one), expected);
  EXPECT_THAT(Create(job, one), testing::HasSubstr("Requested nodes are busy"));
  EndStep(job, 2);
  EXPECT_EQ(Create(job, one), "0:0@2-3");
  EXPECT_THAT(Create(job, one, User(1001)), testing::HasSubstr("Access/permission denied"));
}

TEST_F(StepsTest, AJobHoldsItsNodesUntilItsLastStepIsGone) {
  const std::string job = c.Submit();
  Create(job, {});
  c.TakeOrders();
  c.End(job);
  EXPECT_THAT(c.TakeOrders(), ElementsAre(Field(&Order::kind, OrderKind::kStop),
                                          Field(&Order::kind, OrderKind::kForget)));
  c.Restart();
  c.Attach();
  EXPECT_EQ(c.Status(job), "COMPLETING");
  EndStep(job, 1, {.signal = 9, .stopped = true});
  EXPECT_EQ(c.Status(job), "COMPLETED");
}

TEST_F(StepsTest, ARepeatedRequestMakesOneStepAndAMissedLaunchIsRepeated) {
  const std::string job = c.Submit();
  EXPECT_EQ(Create(job, {.idempotency_key = "k"}), "0:0@0-1");
  c.agent_steps().pop_back();
  c.Restart();
  c.TakeOrders();
  c.Attach();
  EXPECT_EQ(Create(job, {.idempotency_key = "k"}), "0:0@0-1");
  EXPECT_THAT(c.TakeOrders(), ElementsAre(Field(&Order::step_id, Field(&StepId::number, 1))));
}

TEST_F(StepsTest, TheScriptIsStoppedBeforeItsSteps) {
  Create(c.Submit("-t1"), {});
  c.TakeOrders();
  c.Advance(Duration(60));
  EXPECT_THAT(c.TakeOrders(), ElementsAre(Field(&Order::step_id, Field(&StepId::number, 0)),
                                          Field(&Order::step_id, Field(&StepId::number, 1))));
}

TEST_F(StepsTest, AStepThatRanOutOfMemoryFailsItsJob) {
  const std::string job = c.Submit();
  Create(job, {});
  EndStep(job, 1, {.signal = 9, .out_of_memory = true});
  c.End(job);
  EXPECT_EQ(c.Status(job), "OUT_OF_MEMORY");
}

}  // namespace
}  // namespace weft
