// ExclusiveUser, LLN, AllocNodes and Alternate.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

std::string OwnedNode(const std::string& own = "ExclusiveUser=YES",
                      const std::string& cluster = "") {
  return cluster + "\nNodeName=n CPUs=4\nPartitionName=own Nodes=n Default=YES " + own +
         "\nPartitionName=open Nodes=n\n";
}

TEST(ExclusiveUser, HoldsAgainstEveryPartitionOfTheNode) {
  TestCluster c(OwnedNode());
  const std::string first = c.Submit("-t10", User(1));
  const std::string same_user = c.Submit("-t10 -p open", User(1));
  const std::string other = c.Submit("-t10 -p open", User(2));
  EXPECT_EQ(c.Running(), first + " " + same_user);
  EXPECT_THAT(c.Why(other), testing::HasSubstr("another user has jobs there"));
  c.End(first);
  EXPECT_EQ(c.Running(), same_user + " " + other);
  // Nor does an exclusive job join another user's ordinary one.
  const std::string exclusive = c.Submit("-t10", User(1));
  EXPECT_EQ(c.Status(exclusive), "Resources");
  c.End(other);
  EXPECT_EQ(c.Running(), same_user + " " + exclusive);
}

TEST(ExclusiveUser, TheOwnerCannotDelayAnotherUsersPlannedStart) {
  TestCluster c(OwnedNode());
  const std::string first = c.Submit("-t30", User(1));
  const std::string other = c.Submit("-t10", User(2));
  const std::string longer = c.Submit("-t31", User(1));
  const std::string shorter = c.Submit("-t30", User(1));
  EXPECT_EQ(c.Running(), first + " " + shorter);
  EXPECT_EQ(c.View(other).expected_start, c.now() + std::chrono::minutes(30));
  EXPECT_EQ(c.View(longer).expected_start, c.now() + std::chrono::minutes(40));
}

TEST(ExclusiveUser, AppliesToJobsThatAlreadyRunOrWait) {
  TestCluster c(OwnedNode(""));
  const std::string first = c.Submit("", User(1));
  const std::string held = c.Submit("-H -p open", User(2));
  ASSERT_OK(c.Reconfigure(OwnedNode()));
  c.Control(JobAction::kRelease, held);
  EXPECT_EQ(c.Running(), first);
  ASSERT_OK(c.Reconfigure(OwnedNode("")));
  EXPECT_EQ(c.Running(), first + " " + held);
}

TEST(ExclusiveUser, APreemptingJobEvictsEveryOtherUser) {
  TestCluster c(OwnedNode("ExclusiveUser=YES PriorityTier=2",
                          "PreemptType=preempt/partition_prio PreemptMode=CANCEL"));
  const std::string own = c.Submit("-p open", User(1));
  const std::string other = c.Submit("-p open", User(2));
  const std::string urgent = c.Submit("", User(1));
  c.End(other, {.stopped = true});
  EXPECT_EQ(c.Status(other), "PREEMPTED");
  EXPECT_EQ(c.Running(), own + " " + urgent);
}

TEST(LeastLoaded, GoesByIdleCpusWithinAWeight) {
  for (const auto& [cluster, partition] :
       {std::pair("", "LLN=YES"), std::pair("SelectTypeParameters=CR_Core,CR_LLN", "")}) {
    TestCluster c(
        absl::StrCat(cluster,
                     "\nNodeName=a CPUs=2\nNodeName=b CPUs=4\nNodeName=c CPUs=9 Weight=5\n"
                     "PartitionName=p Nodes=ALL Default=YES ",
                     partition, "\n"));
    std::string nodes;
    for (int i = 0; i < 7; ++i) nodes += c.Nodes(c.Submit());
    EXPECT_EQ(nodes, "bbababc");
  }
}

TEST(AllocNodes, GoesByTheCallersHost) {
  TestCluster c(
      "NodeName=n\nPartitionName=p Nodes=n AllocNodes=login[1-2]\nPartitionName=q Nodes=n\n");
  const auto from = [](const std::string& host) {
    Caller caller = User(1);
    caller.host = host;
    return caller;
  };
  const std::string inside = c.Submit("-H -p p", from("login2.example.org"));
  EXPECT_FAILS(c.TrySubmit("-p p", from("n")),
               "takes jobs only from login[1-2] (AllocNodes), and this host is 'n'");
  const std::string outside = c.Submit("-H -p p,q", from("n"));
  EXPECT_EQ(c.View(outside).job.Partitions(), "q");
  EXPECT_THAT(c.Update(outside, "Partition=p", from("n")), testing::HasSubstr("AllocNodes"));
  EXPECT_EQ(c.Update(inside, "TimeLimit=5", from("n")), "");
  EXPECT_EQ(c.Update(outside, "Partition=p"), "");
}

TEST(Alternate, IsFollowedToTheFirstOpenPartition) {
  TestCluster c(
      "NodeName=n\nPartitionName=DEFAULT Nodes=n\n"
      "PartitionName=a State=DRAIN Alternate=b Default=YES\nPartitionName=b State=INACTIVE "
      "Alternate=c\n"
      "PartitionName=c Alternate=a\nPartitionName=loop State=DRAIN Alternate=loop\n"
      "PartitionName=d State=DRAIN Alternate=staff\nPartitionName=staff AllowGroups=staff\n");
  EXPECT_EQ(c.View(c.Submit("-H")).job.Partitions(), "c");
  EXPECT_EQ(c.View(c.Submit("-H -p b,c")).job.Partitions(), "c");
  EXPECT_FAILS(c.TrySubmit("-p loop"), "partition loop is in state DRAIN");
  EXPECT_FAILS(c.TrySubmit("-p d"), "only for the groups staff");
  EXPECT_FAILS(c.Do([](Core& core) {
    return core.EditPartition(Admin(), {EditKind::kUpdate, "a", {{"Alternate", "stuff"}}});
  }),
               "there is no partition 'stuff'");
}

}  // namespace
}  // namespace weft
