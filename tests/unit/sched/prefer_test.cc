// --prefer as a constraint of its own.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

constexpr char kFeaturedNodes[] =
    "NodeName=n[1-2] Features=old\nNodeName=n[3-4] Features=new\nNodeName=n[5-6] Features=big\n"
    "PartitionName=p Nodes=ALL Default=YES\n";

TEST(Prefer, BracketsAndCountsAreTriedFirst) {
  TestCluster c(kFeaturedNodes);
  c.Submit("-w n3");
  EXPECT_EQ(c.Nodes(c.Submit("-N2 --prefer=[new|big]")), "n[5-6]");
  EXPECT_EQ(c.Nodes(c.Submit("-N2 --prefer=[old*1&new*1]")), "n[1,4]");
  EXPECT_EQ(c.Nodes(c.Submit("--prefer=[new|big]")), "n2");
}

TEST(Prefer, ItReplacesTheConstraintOnlyUnderTheLaterInterface) {
  TestCluster earlier(kFeaturedNodes);
  EXPECT_EQ(earlier.Nodes(earlier.Submit("-C old --prefer=big")), "n1");
  TestCluster later(absl::StrCat("SlurmCompatibility=24.11\n", kFeaturedNodes));
  EXPECT_EQ(later.Nodes(later.Submit("-N2 -C new --prefer=big")), "n[5-6]");
  EXPECT_EQ(later.Nodes(later.Submit("-N2 -C new --prefer=big")), "n[3-4]");
}

TEST(Prefer, ARefusalIsAboutTheConstraint) {
  TestCluster c(kFeaturedNodes);
  EXPECT_FAILS(c.TrySubmit("-N3 -C old --prefer=[new|big]"),
               "needs 3 nodes, but partition p has only 2");
}

}  // namespace
}  // namespace weft
