// State= in the configuration, and what root on a node may do.
#include "core/nodes/trust.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using ::testing::HasSubstr;

std::string Config(Text rest_of_line) {
  return absl::StrCat("PrivateData=jobs\nNodeName=n1 CPUs=2 ", rest_of_line,
                      "\nNodeName=n2\nPartitionName=p Nodes=ALL Default=YES Hidden=YES\n");
}

class NodeStates : public testing::Test {
 protected:
  absl::Status Set(const NodeUpdate& update, const Caller& caller = Admin()) {
    return c.Do([&](Core& core) { return core.UpdateNodes(caller, update); });
  }
  NodeStatus First() { return StatusOf(c.snapshot().node(0).record); }

  TestCluster c{Config("State=CLOUD")};
};

TEST_F(NodeStates, AResumedNodeStaysInServiceWhileItsStateInTheFileIsTheSame) {
  EXPECT_EQ(First().state, NodeState::kDown);
  ASSERT_OK(Set({"n1", "RESUME"}));
  const std::string job = c.Submit("-w n1");
  EXPECT_EQ(*c.Reconfigure(Config("State=CLOUD")), "");
  ASSERT_OK(c.Reconfigure(Config("State=CLOUD Weight=5")));
  c.Restart();
  c.Attach();
  EXPECT_EQ(First().state, NodeState::kInService);
  EXPECT_EQ(c.Status(job), "RUNNING");
}

TEST_F(NodeStates, AChangedStateAppliesAndTheJobsThatItStopsAreNamed) {
  ASSERT_OK(c.Reconfigure(Config("")));
  EXPECT_EQ(First().state, NodeState::kInService);
  const std::string job = c.Submit("-w n1");
  ASSERT_OK(c.Reconfigure(Config("State=DRAIN Reason=fan")));
  EXPECT_EQ(First().reason, "fan");
  ASSERT_OK(Set({"n1", "RESUME"}));
  EXPECT_THAT(
      *c.Reconfigure(Config("State=DOWN")),
      HasSubstr("1 job (" + job + ") will be stopped, since the file sets their nodes down"));
  EXPECT_EQ(c.Status(job), "COMPLETING");
}

TEST_F(NodeStates, TheFileLeavesAPersonsReasonAlone) {
  ASSERT_OK(Set({"n1", "DRAIN", "memory"}));
  ASSERT_OK(c.Reconfigure(Config("State=DRAIN Reason=fan")));
  ASSERT_OK(c.Reconfigure(Config("")));
  EXPECT_EQ(First().reason, "memory");
}

TEST_F(NodeStates, ANodeThatComesBackIntoTheFileIsNew) {
  ASSERT_OK(Set({"n2", "DRAIN", "old"}));
  ASSERT_OK(c.Reconfigure("NodeName=n1\nPartitionName=p Nodes=ALL\n"));
  ASSERT_OK(c.Reconfigure(Config("")));
  c.Restart();
  EXPECT_EQ(c.snapshot().node(1).record.state(), NodeState::kInService);
}

TEST_F(NodeStates, RootOnANodeSeesItsJobsAndDrainsItAndNothingElse) {
  EXPECT_EQ(OwnNodeOf(c.snapshot(), "n1", Uid(1000)), "");
  EXPECT_EQ(OwnNodeOf(c.snapshot(), "login", Uid(0)), "");
  const Caller root{.owner = {Uid(UINT32_MAX)},
                    .read_only = true,
                    .own_node = OwnNodeOf(c.snapshot(), "n1", Uid(0))};
  ASSERT_OK(Set({"n1", "RESUME"}, root));
  c.End(c.Submit("-w n1"));
  const std::string here = c.Submit("-w n1");
  c.Submit("-w n2");
  c.Submit("-H");
  const std::vector<JobView> seen = c.List({.skip_hidden = true}, root);
  ASSERT_EQ(seen.size(), 1);
  EXPECT_EQ(seen.front().job.Label(), here);

  ASSERT_OK(Set({"n1", "DRAIN", "NHC: disk"}, root));
  EXPECT_EQ(First().set_by, "root");
  for (const NodeUpdate& update : std::vector<NodeUpdate>{
           {"n2", "DRAIN", "x"}, {"n[1-2]", "RESUME"}, {"ALL", "DRAIN", "x"}, {"n1", "DOWN", "x"}})
    EXPECT_FAILS(Set(update, root), "its root can only drain and resume that node");
}

}  // namespace
}  // namespace weft
