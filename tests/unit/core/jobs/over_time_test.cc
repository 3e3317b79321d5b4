// OverTimeLimit, of the cluster and of a partition.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::minutes;

TEST(OverTimeLimit, APartitionsOwnOverridesTheClusters) {
  TestCluster c(
      "OverTimeLimit=5\nNodeName=n1 CPUs=4\nPartitionName=usual Nodes=n1 Default=YES\n"
      "PartitionName=strict Nodes=n1 OverTimeLimit=0\n"
      "PartitionName=lax Nodes=n1 OverTimeLimit=UNLIMITED\n");
  const std::string usual = c.Submit("-t10");
  const std::string strict = c.Submit("-t10 -p strict");
  const std::string lax = c.Submit("-t10 -p lax");
  c.Advance(minutes(11));
  EXPECT_EQ(c.Status(usual), "RUNNING");
  EXPECT_NE(c.Status(strict), "RUNNING");
  c.Advance(minutes(5));
  EXPECT_NE(c.Status(usual), "RUNNING");
  EXPECT_EQ(c.Status(lax), "RUNNING");

  // A change reaches the jobs that run.
  ASSERT_OK(c.Do([](Core& core) {
    return core.EditPartition(Admin(), {EditKind::kUpdate, "lax", {{"OverTimeLimit", "NONE"}}});
  }));
  c.Advance(Duration(1));
  EXPECT_NE(c.Status(lax), "RUNNING");
}

}  // namespace
}  // namespace weft
