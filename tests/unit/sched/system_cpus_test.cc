// CoreSpecCount and CpuSpecList.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

std::string WithSystemCpus(const std::string& node, const std::string& partition = "") {
  return "NodeName=n Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 " + node +
         "\nPartitionName=p Nodes=n Default=YES " + partition + "\n";
}

std::string HeldCpus(TestCluster& c, const std::string& job) {
  return c.View(job).job.attempt->allocation->nodes.front().cpus.ToRanges();
}

TEST(SystemCpus, ACountTakesTheLastCoreOfEachSocketInTurn) {
  const auto kept = [](const std::string& keys) {
    return ClusterFrom(WithSystemCpus(keys)).nodes.front().system_cpus.ToRanges();
  };
  EXPECT_EQ(kept("CoreSpecCount=1"), "6-7");
  EXPECT_EQ(kept("CoreSpecCount=2"), "2-3,6-7");
  EXPECT_EQ(kept("CoreSpecCount=3"), "2-7");
  EXPECT_EQ(kept("CpuSpecList=1,4"), "0-1,4-5");
}

TEST(SystemCpus, BadValuesAreErrors) {
  const auto first_fault = [](const std::string& keys) {
    return LoadFiles({{"slurm.conf", WithSystemCpus(keys)}}).diagnostics.Sorted().front().message;
  };
  EXPECT_EQ(first_fault("CoreSpecCount=9"),
            "CoreSpecCount leaves none of the node's 4 cores for jobs");
  EXPECT_EQ(first_fault("CpuSpecList=0,2,4,6"),
            "CpuSpecList leaves none of the node's 4 cores for jobs");
  EXPECT_EQ(first_fault("CpuSpecList=8"), "CpuSpecList: there is no CPU 8, since the last is 7");
  EXPECT_EQ(first_fault("CoreSpecCount=1 CpuSpecList=0"),
            "CoreSpecCount and CpuSpecList are mutually exclusive");
}

TEST(SystemCpus, NoKindOfJobGetsThem) {
  for (const auto& [cluster, partition, options] :
       std::vector<std::array<std::string, 3>>{{"", "", "--exclusive"},
                                               {"", "", "-c6"},
                                               {"SelectTypeParameters=CR_CPU\n", "", "-c6"},
                                               {"SelectTypeParameters=CR_Socket\n", "", "-c6"},
                                               {"", "OverSubscribe=FORCE:2", "-c6"}}) {
    TestCluster c(cluster + WithSystemCpus("CpuSpecList=0", partition));
    EXPECT_EQ(HeldCpus(c, c.Submit(options)), "2-7") << cluster << partition << options;
    EXPECT_FAILS(c.TrySubmit("-c7"), "has at most 6");
  }
}

TEST(SystemCpus, AJobThatHadThemBeforeKeepsThemAndBlocksNoOthers) {
  TestCluster c(WithSystemCpus(""));
  const std::string old = c.Submit("-c4");
  ASSERT_EQ(HeldCpus(c, old), "0-3");
  ASSERT_OK(c.Reconfigure(WithSystemCpus("CpuSpecList=0")));
  EXPECT_EQ(HeldCpus(c, c.Submit("-c4")), "4-7");
  const std::string next = c.Submit("-c2");
  EXPECT_EQ(c.Status(next), "Resources");
  c.End(old);
  EXPECT_EQ(HeldCpus(c, next), "2-3");
}

TEST(SystemCpus, AWholeNodeCanStillBeReserved) {
  TestCluster c(WithSystemCpus("CoreSpecCount=1"));
  ASSERT_OK(c.Reserve("r", "StartTime=now Duration=60 Users=user1 Nodes=n"));
  EXPECT_EQ(HeldCpus(c, c.Submit("--reservation=r --exclusive", User(1))), "0-5");
}

}  // namespace
}  // namespace weft
