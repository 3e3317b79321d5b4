// Several types of GPU in one option, and other resources for each task.
#include "absl/strings/str_join.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

// What the job gets on each node, and its licences, or else why it is refused.
std::string HeldByTasks(const std::string& options) {
  TestCluster c(
      "GresTypes=gpu,nic Licenses=solver:6\nNodeName=g[1-2] CPUs=8 "
      "Gres=gpu:big:2,gpu:small:4,nic:3\n"
      "PartitionName=p Nodes=ALL Default=YES\n");
  const auto job = c.TrySubmit(options);
  if (!job.ok()) return MessageOf(job);
  const auto allocation = c.View(*job).job.attempt->allocation;
  std::vector<std::string> words;
  for (const NodeAllocation& held : allocation->nodes) {
    words.push_back(absl::StrCat(held.node, "*", held.tasks));
    for (const GresAllocation& gres : held.gres)
      words.push_back(absl::StrCat(ResourceName(gres.name, gres.type), "=", gres.count));
  }
  if (!allocation->licenses.empty()) words.push_back(FormatLicenses(allocation->licenses));
  return absl::StrJoin(words, " ");
}

TEST(PerTask, EachTaskGetsEachTypeOfGpu) {
  EXPECT_EQ(HeldByTasks("-n3 --gpus-per-task=big:1,small:1"),
            "g1*2 gpu:big=2 gpu:small=2 g2*1 gpu:big=1 gpu:small=1");
  EXPECT_EQ(HeldByTasks("-n1 --gpus-per-task=1,small:2"), "g1*1 gpu:big=1 gpu:small=2");
  EXPECT_EQ(HeldByTasks("-n1 --tres-per-task=gres/gpu:big=2,gres/gpu:small=1"),
            "g1*1 gpu:big=2 gpu:small=1");
  EXPECT_THAT(HeldByTasks("-n1 --gpus-per-task=big:3,small:1"),
              testing::HasSubstr("needs 3 of gpu:big on a node"));
}

TEST(PerTask, TheTypesOfAJobsTotalAreDividedEvenly) {
  EXPECT_EQ(HeldByTasks("--gpus=big:1,small:3"), "g1*1 gpu:big=1 gpu:small=3");
  EXPECT_EQ(HeldByTasks("-N2 --gpus=big:2,small:4"),
            "g1*1 gpu:big=1 gpu:small=2 g2*1 gpu:big=1 gpu:small=2");
  EXPECT_THAT(HeldByTasks("-N2 --gpus=big:2,small:3"),
              testing::HasSubstr("3 of gpu:small cannot be divided among 2 nodes"));
}

TEST(PerTask, OtherResourcesFollowTheTasks) {
  EXPECT_EQ(HeldByTasks("-n5 --tres-per-task=gres/nic=1"), "g1*3 nic=3 g2*2 nic=2");
  EXPECT_EQ(HeldByTasks("-n2 -L solver --tres-per-task=license/solver=2"), "g1*2 solver:5");
  EXPECT_THAT(HeldByTasks("-n4 --tres-per-task=license/solver=2"),
              testing::HasSubstr("asks for 8 of solver"));
  EXPECT_THAT(HeldByTasks("-N1-2 --tres-per-task=license/solver=2"),
              testing::HasSubstr("need --ntasks"));
  EXPECT_THAT(HeldByTasks("--gres=nic --tres-per-task=gres/nic=1"),
              testing::HasSubstr("'nic' for each node"));
  EXPECT_THAT(HeldByTasks("--tres-per-task=mem=1"), testing::HasSubstr("is not cpu=N"));
}

}  // namespace
}  // namespace weft
