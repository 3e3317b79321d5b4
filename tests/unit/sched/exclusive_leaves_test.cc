// --exclusive=topo and ExclusiveTopo.
#include <map>
#include <random>

#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::minutes;

class ExclusiveLeaves : public testing::Test {
 protected:
  TestCluster c_{
      "TopologyPlugin=topology/tree\nNodeName=n[1-6] CPUs=2\nPartitionName=p Nodes=n[1-5] "
      "Default=YES\nPartitionName=last Nodes=n6\nPartitionName=quiet Nodes=n[1-5] "
      "ExclusiveTopo=YES\n",
      "",
      "SwitchName=top Switches=s[1-2]\nSwitchName=s1 Nodes=n[1-3]\nSwitchName=s2 Nodes=n[4-6]\n"};
};

TEST_F(ExclusiveLeaves, NoOtherJobRunsOnTheLeaf) {
  c_.Submit("-t30 -w n2");
  const std::string alone = c_.Submit("-t10 --exclusive=topo");
  EXPECT_EQ(c_.Nodes(alone), "n4");
  const std::string kept_off = c_.Submit("-t10 -p last");
  EXPECT_EQ(c_.Status(kept_off), "Resources");
  EXPECT_THAT(c_.Why(kept_off),
              testing::HasSubstr("another job has those switches or blocks to itself"));
  c_.Restart();
  c_.Attach();
  EXPECT_EQ(c_.Status(kept_off), "Resources");
  c_.End(alone);
  EXPECT_EQ(c_.Status(kept_off), "RUNNING");
}

TEST_F(ExclusiveLeaves, ItsStartIsPlannedForWhenTheWholeLeafIsIdle) {
  c_.Submit("-t30 -w n2");
  const std::string outside = c_.Submit("-t20 -p last");
  const std::string alone = c_.Submit("-t10 -p quiet");
  EXPECT_EQ(c_.View(alone).expected_start, TestCluster::kStart + minutes(20));
  EXPECT_THAT(c_.Why(alone), testing::HasSubstr("it needs its switches or blocks to itself"));
  const std::string brief = c_.Submit("-t19 -w n5");
  EXPECT_EQ(c_.Status(brief), "RUNNING");
  EXPECT_NE(c_.Status(c_.Submit("-t21 -w n5")), "RUNNING");
  c_.End(brief);
  c_.End(outside);
  EXPECT_EQ(c_.Nodes(alone), "n4");
}

TEST_F(ExclusiveLeaves, NorDoesItTakeALeafWithAnothersReservationOrLease) {
  ASSERT_OK(c_.Reserve("class", "StartTime=now Duration=60 Users=user1 Nodes=n3"));
  ASSERT_OK(c_.Do([](Core& core) { return core.EditLease(Admin(), {"n6", "user2"}); }));
  c_.Submit("-t10 --exclusive=topo");
  EXPECT_EQ(c_.Running(), "");
  EXPECT_FAILS(c_.TrySubmit("--exclusive=topo --auto-resume"), "--auto-resume does not go with");
}

TEST_F(ExclusiveLeaves, InAnyMixOfJobsALeafIsNeverSharedAndEveryJobRuns) {
  std::minstd_rand random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (int i = 0; i < 200; ++i)
    c_.Submit(absl::StrCat("-t", 1 + (random() % 30), " -N", 1 + (random() % 4),
                           i % 4 == 0 ? " --exclusive=topo" : ""));
  for (int ended = 0; ended < 200; ++ended) {
    const Snapshot live = c_.snapshot();
    const std::vector<const Job*> started = live.StartedJobs();
    ASSERT_FALSE(started.empty());
    std::map<bool, std::set<const Job*>> by_leaf;
    for (const Job* job : started) {
      for (const NodeAllocation& held : job->attempt->allocation->nodes)
        by_leaf[held.node > "n3"].insert(job);
    }
    for (const auto& [leaf, jobs] : by_leaf) {
      for (const Job* job : jobs) ASSERT_TRUE(jobs.size() == 1 || !job->request->exclusive_leaves);
    }
    c_.End(started[random() % started.size()]->Label());
  }
}

}  // namespace
}  // namespace weft
