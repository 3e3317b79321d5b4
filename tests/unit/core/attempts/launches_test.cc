// What a launch carries, in both protocols.
#include "codec/agent.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

// Starts a batch job and one step on all of `width` nodes, each of which has an agent of its own.
// Returns the launches in the order in which they were sent.
std::vector<Order> LaunchesOfJob(uint32_t width, uint32_t protocol, Text config = "") {
  TestCluster c(absl::StrCat(config, "\nNodeName=n[1-", width, "] CPUs=4\n",
                             "PartitionName=p Nodes=ALL Default=YES\n"));
  c.Do([&](Core& core) {
    core.DisconnectAgent(TestCluster::kAgent);
    for (uint32_t number = 1; number <= width; ++number) {
      EXPECT_OK(core.ConnectAgent(AgentId(number + 1),
                                  {.node = absl::StrCat("n", number), .protocol = protocol}));
    }
    return 0;
  });
  const JobId job = ParseJobRef(c.Submit(absl::StrCat("--ntasks-per-node=2 -N", width)))->id;
  EXPECT_OK(c.Do([job](Core& core) {
    return core.CreateStep(User(1000), {.job = job, .distribution = Distribution::kCyclic})
        .status();
  }));
  std::vector<Order> orders = c.TakeOrders();
  std::erase_if(orders, [](const Order& order) { return !order.launch; });
  return orders;
}

size_t LargestOnTheWire(const std::vector<Order>& orders) {
  size_t bytes = 0;
  for (const Order& order : orders) bytes = std::max(bytes, Encode(order).ByteSizeLong());
  return bytes;
}

TEST(LaunchOrders, AStepsLaunchHasItsAgentsOwnNodeAndASummaryOfTheRest) {
  const std::vector<Order> orders = LaunchesOfJob(3, kProtocol);
  const auto last = Decode<Order>(Encode(orders.back()));
  ASSERT_EQ(last.launch->nodes.size(), 1);
  EXPECT_EQ(last.launch->nodes[0].held.node, "n3");
  EXPECT_EQ(last.launch->nodes[0].part.ranks.ToList(), "2,5");
  EXPECT_EQ(last.launch->own_host, 2);
  EXPECT_EQ(last.launch->allocation->node_list, "n[1-3]");
  EXPECT_EQ(last.launch->step->tasks_per_node, "2(x3)");
  EXPECT_EQ(ExpandRanks(last.launch->step->ranks),
            (std::vector<std::vector<uint32_t>>{{0, 3}, {1, 4}, {2, 5}}));
  // The launches for different hosts share one copy of the summaries.
  EXPECT_EQ(orders.back().launch->step, orders[orders.size() - 2].launch->step);
  EXPECT_EQ(orders.back().launch->allocation, orders[orders.size() - 2].launch->allocation);
}

TEST(LaunchOrders, OnlyTheNumbersInALaunchGrowWithTheWidthOfTheJob) {
  EXPECT_LE(LargestOnTheWire(LaunchesOfJob(300, kProtocol)),
            LargestOnTheWire(LaunchesOfJob(3, kProtocol)) + 40);
}

TEST(LaunchOrders, TheFormOfProtocol1TellsANewAgentTheSame) {
  const std::vector<Order> current = LaunchesOfJob(3, kProtocol, "PrivateShm=yes");
  const std::vector<Order> old = LaunchesOfJob(3, 1, "PrivateShm=yes");
  ASSERT_EQ(current.size(), 7);  // Three extern steps, the script, and the step on three hosts.
  ASSERT_EQ(old.size(), current.size());
  for (size_t i = 0; i < old.size(); ++i) {
    const agent::Order sent = Encode(old[i]);
    EXPECT_FALSE(sent.has_launch());
    EXPECT_EQ(sent.protocol1_launch().job().run().allocation().nodes_size(), 3);
    const auto received = Decode<Order>(sent);
    EXPECT_TRUE(received.launch->extern_has_shepherd);
    EXPECT_EQ(Encode(received).SerializeAsString(), Encode(current[i]).SerializeAsString());
  }
}

TEST(LaunchOrders, AnAgentOfProtocol1IsSentNoBareExternStep) {
  const std::vector<Order> orders = LaunchesOfJob(2, 1);
  EXPECT_EQ(orders.size(), 3);
  for (const Order& order : orders) EXPECT_TRUE(order.step_id.RunsAsUser());
}

}  // namespace
}  // namespace weft
