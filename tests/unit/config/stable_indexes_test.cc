#include "config/stable_indexes.h"

#include "config/build_tree.h"
#include "policy/fair_tree.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

AccountTree FreshTree(const std::string& accounts) {
  return BuildTree(ClusterFrom("NodeName=n\nPartitionName=p Nodes=n\n", accounts).accounts, {})
      .value();
}

TEST(StableIndexes, WhatSurvivesKeepsItsIndexAndWhatIsNewFillsAGap) {
  const AccountTree first =
      FreshTree("QOS=a\nQOS=b\nQOS=c Preempt=b\nAccount=x Users=ann\nAccount=y Users=bob\n");
  const std::string rest = "QOS=b\nQOS=c Preempt=b\nAccount=y Users=bob\n";
  const AccountTree second = KeepIndexes(first, FreshTree(rest));
  EXPECT_EQ(second.FindMember("bob", "y", ""), first.FindMember("bob", "y", ""));
  EXPECT_EQ(second.FindQos("c"), first.FindQos("c"));
  EXPECT_THAT(second.qos[second.FindQos("c")].preempts, testing::ElementsAre(first.FindQos("b")));
  EXPECT_EQ(second.FindQos(""), kNoHolder);

  const AccountTree third = KeepIndexes(second, FreshTree(rest + "QOS=d\nAccount=z Users=cy\n"));
  EXPECT_EQ(third.associations.size(), first.associations.size());
  EXPECT_EQ(third.FindQos("d"), first.FindQos("a"));
}

TEST(StableIndexes, AnAccountThatMovesStillComesAfterItsParent) {
  const AccountTree tree = KeepIndexes(FreshTree("Account=x Users=ann\n"),
                                       FreshTree("Account=top\nAccount=x Parent=top Users=ann\n"));
  EXPECT_TRUE(tree.IsWithin(tree.FindMember("ann", "x", ""), "top"));
  for (HolderIndex index = 1; index < tree.associations.size(); ++index)
    EXPECT_LT(tree.associations[index].parent, index);
}

TEST(StableIndexes, GapsDoNotChangeFairshare) {
  const AccountTree fresh = FreshTree("Account=y Users=bob\nAccount=z Fairshare=3 Users=cy\n");
  const AccountTree gappy =
      KeepIndexes(FreshTree("Account=x Users=ann,al,amy\nAccount=y Users=bob\n"), fresh);
  ASSERT_GT(gappy.associations.size(), fresh.associations.size());
  const auto figures_of_bob = [](const AccountTree& tree) {
    const std::vector<ShareFigures> figures =
        FairTree(tree, std::vector<Consumption>(tree.associations.size(), {.billed = 1}));
    return std::pair(figures[tree.FindAccount("y")].normal_shares,
                     figures[tree.FindMember("bob", "y", "")].fair_share);
  };
  EXPECT_EQ(figures_of_bob(gappy), figures_of_bob(fresh));
}

}  // namespace
}  // namespace weft
