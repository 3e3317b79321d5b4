#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kSmall =
    "NodeName=n[1-2] CPUs=4 RealMemory=1000\nPartitionName=main Nodes=ALL Default=YES\n";

std::string LoaderReport(const std::string& text) {
  return LoadFiles({{"slurm.conf", text}}).diagnostics.ToString(Severity::kNote);
}

TEST(Config, ReadsDefaultsIncludesAndNodeSets) {
  const LoadedConfig config =
      LoadFiles({{"slurm.conf",
                  "GresTypes=gpu\nInclude nodes.conf\nNodeSet=fast Feature=ib\n"
                  "PartitionName=DEFAULT MaxTime=60\nPartitionName=p Nodes=fast Priority=5\n"},
                 {"nodes.conf",
                  "NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\n"
                  "NodeName=n[9-10] Feature=ib Gres=gpu:a:2\nNodeName=m Procs=8\n"},
                 {"gres.conf", "NodeName=n[9-10] Name=gpu Type=a File=/dev/nvidia[0-1]\n"}});
  ASSERT_TRUE(config.ok()) << config.diagnostics.ToString(Severity::kError);
  const Cluster& cluster = config.cluster;
  EXPECT_EQ(cluster.HostList(cluster.partitions.at(0).nodes), "n[9-10]");
  EXPECT_EQ(cluster.partitions.at(0).max_time, std::chrono::hours(1));
  EXPECT_EQ(cluster.partitions.at(0).priority_tier, 5);
  EXPECT_EQ(cluster.nodes.at(0).cpus, 8);
  EXPECT_EQ(cluster.nodes.at(1).cpus, 16);
  EXPECT_THAT(cluster.nodes.at(2).gres.at(0).devices, testing::ElementsAre(0, 1));
}

TEST(Config, FilesAsPeopleSaveThemReadLikeCleanOnes) {
  const Cluster cluster = ClusterFrom(
      "\xEF\xBB\xBFnodename=n[1-2]\tcpus = 4 \\\r\n REALMEMORY=1000 # "
      "big\r\n\r\npartitionname=main nodes=all default=yes");
  ASSERT_EQ(cluster.nodes.size(), 2);
  EXPECT_EQ(cluster.nodes[1].cpus, 4);
  EXPECT_EQ(cluster.nodes[1].memory, Mib(1000));
  EXPECT_EQ(cluster.DefaultPartition()->nodes.size(), 2);
  EXPECT_EQ(ClusterFrom("# two nodes\rNodeName=a\rNodeName=b\r").nodes.size(), 2);
}

TEST(Config, ReportsEveryFaultInOnePass) {
  EXPECT_THAT(LoaderReport("NodeName=n[1-2] CPUs=four\nPartitionName=a Nodes=n1 "
                           "MaxTme=5\nPartitionName=b Nodes=n71\nInclude gone.conf\n"),
              AllOf(HasSubstr("slurm.conf:1: error: "), HasSubstr("four"),
                    HasSubstr("slurm.conf:2: error: "), HasSubstr("did you mean MaxTime?"),
                    HasSubstr("slurm.conf:3: error: "), HasSubstr("n71"),
                    HasSubstr("slurm.conf:4: error: Include: gone.conf")));
}

TEST(Config, SaysWhatMeansNothingAndWhatWillDiffer) {
  EXPECT_THAT(LoaderReport(std::string("AuthType=auth/munge\nUsePAM=1\n") + kSmall),
              AllOf(HasSubstr("slurm.conf:1: note: AuthType"),
                    HasSubstr("slurm.conf:2: warning: UsePAM"), Not(HasSubstr("error"))));
  EXPECT_THAT(LoaderReport(std::string("UsePAM=0\n") + kSmall), Not(HasSubstr("warning")));
  EXPECT_EQ(LoaderReport(kSmall), "");
}

TEST(Config, RefusesWhatWouldExhaustIt) {
  EXPECT_THAT(LoaderReport("NodeName=n[1-99999999999]\n"),
              AllOf(HasSubstr("slurm.conf:1: error:"), HasSubstr("262144")));
  EXPECT_THAT(LoaderReport("Include slurm.conf\n"), HasSubstr("includes itself"));
  EXPECT_THAT(LoaderReport(std::string(kSmall) + "NodeName=n2\n"),
              HasSubstr("slurm.conf:3: error:"));
}

}  // namespace
}  // namespace weft
