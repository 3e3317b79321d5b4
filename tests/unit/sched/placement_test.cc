#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::minutes;

std::string NodesOf(TestCluster& cluster, const std::string& options) {
  return cluster.View(cluster.Submit(options)).job.attempt->allocation->HostList();
}

TEST(Placement, LightNodesGoFirst) {
  TestCluster cluster(
      "NodeName=a Weight=9\nNodeName=b[1-2] Weight=1\nPartitionName=p Nodes=ALL Default=YES\n");
  EXPECT_EQ(NodesOf(cluster, ""), "b1");
  EXPECT_EQ(NodesOf(cluster, "-N2"), "a,b2");
}

TEST(Placement, SquareBracketsKeepAJobWithinOneAlternative) {
  TestCluster cluster(
      "NodeName=n1 Features=r1\nNodeName=n[2-3] Features=r2\nPartitionName=p Nodes=ALL "
      "Default=YES\n");
  EXPECT_EQ(NodesOf(cluster, "-N2 -C [r1|r2]"), "n[2-3]");
}

TEST(Placement, ContiguousNodesAreNeighbours) {
  TestCluster cluster("NodeName=n[1-4]\nPartitionName=p Nodes=ALL Default=YES\n");
  cluster.Submit("-w n2");
  EXPECT_EQ(NodesOf(cluster, "-N2 --contiguous"), "n[3-4]");
}

TEST(Placement, AWholeSocketIsGivenWhenAskedFor) {
  TestCluster cluster(
      "NodeName=n Sockets=2 CoresPerSocket=4\nPartitionName=p Nodes=ALL Default=YES\n");
  cluster.Submit("-n1");
  const Job job = cluster.View(cluster.Submit("-c4 --cores-per-socket=4")).job;
  EXPECT_EQ(job.attempt->allocation->nodes[0].cpus.ToString(), "4-7");
}

// "TASKS/CPUS" for each node of the job, which is then ended.
std::string TasksAndCpus(TestCluster& cluster, const std::string& options) {
  const std::string label = cluster.Submit(options);
  const Job job = cluster.View(label).job;
  std::string text;
  for (const NodeAllocation& node : job.attempt->allocation->nodes)
    absl::StrAppend(&text, text.empty() ? "" : " ", node.tasks, "/", node.cpus.size());
  cluster.End(label);
  return text;
}

TEST(Placement, TasksFillTheCpusThatEveryNodeGivesAnyway) {
  TestCluster cluster(
      "SelectTypeParameters=CR_Core\nNodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\n"
      "PartitionName=p Nodes=ALL Default=YES\n");
  EXPECT_EQ(TasksAndCpus(cluster, "-N2 -n16"), "14/14 2/2");
  EXPECT_EQ(TasksAndCpus(cluster, "-N2 -n4"), "2/2 2/2");
  EXPECT_EQ(TasksAndCpus(cluster, "-N3 -n4"), "2/2 1/2 1/2");
  EXPECT_EQ(TasksAndCpus(cluster, "-N3 -n7"), "3/4 2/2 2/2");
  EXPECT_EQ(TasksAndCpus(cluster, "-N2 -n8 --mincpus=4"), "4/4 4/4");
  EXPECT_EQ(TasksAndCpus(cluster, "-N2 -n4 -c2"), "3/6 1/2");
  EXPECT_EQ(TasksAndCpus(cluster, "-N2 -n4 --threads-per-core=1"), "3/6 1/2");
}

TEST(Placement, UnderTheFirstInterfaceTasksPerSocketDoesNotLimitAWholeNode) {
  TestCluster cluster(
      "NodeName=n[1-2] Sockets=2 CoresPerSocket=4\nPartitionName=p Nodes=ALL Default=YES\n");
  EXPECT_EQ(TasksAndCpus(cluster, "-n4 --ntasks-per-socket=1 --exclusive"), "4/8");
}

TEST(Placement, UnderTheLaterInterfaceTasksPerSocketLimitsTheTasksOfAnyNode) {
  for (const Text shape :
       {"Sockets=2 CoresPerSocket=2 ThreadsPerCore=2", "Sockets=2 ThreadsPerCore=4"}) {
    TestCluster cluster(
        absl::StrCat("SlurmCompatibility=24.11\nSelectTypeParameters=CR_Core\nNodeName=n[1-2] ",
                     shape, "\nPartitionName=p Nodes=ALL Default=YES\n"));
    EXPECT_EQ(TasksAndCpus(cluster, "-n4 --ntasks-per-socket=1 --exclusive"), "2/8 2/8");
    EXPECT_EQ(NodesOf(cluster, "-n4 --ntasks-per-socket=1"), "n[1-2]");
    EXPECT_FAILS(cluster.TrySubmit("-N1 -n4 --ntasks-per-socket=1"),
                 "needs 4 tasks on a node, but --ntasks-per-socket=1 allows at most 2");
  }
  TestCluster one_socket(
      "SlurmCompatibility=24.11\nNodeName=n[1-2] Sockets=1 CoresPerSocket=8\nPartitionName=p "
      "Nodes=ALL Default=YES\n");
  EXPECT_EQ(TasksAndCpus(one_socket, "-n6 --ntasks-per-socket=3"), "3/3 3/3");
}

TEST(Placement, LicencesAreCountedAcrossNodes) {
  TestCluster cluster(
      "Licenses=solver:3\nNodeName=n[1-3]\nPartitionName=p Nodes=ALL Default=YES\n");
  const std::string first = cluster.Submit("-L solver:2");
  const std::string second = cluster.Submit("-L solver:2");
  EXPECT_EQ(cluster.Status(second), "Licenses");
  cluster.End(first);
  EXPECT_EQ(cluster.Status(second), "RUNNING");
  EXPECT_FAILS(cluster.TrySubmit("-L solver:4"),
               "asks for 4 of solver, but the cluster has only 3");
}

TEST(Backfill, AWaitingJobReservesOnlyWhatItNeedsOfANode) {
  TestCluster cluster(
      "GresTypes=gpu\nNodeName=n CPUs=8 RealMemory=8000 Gres=gpu:1\nPartitionName=p Nodes=ALL "
      "Default=YES\n");
  cluster.Submit("--gres=gpu -t10 --mem=1000");
  const std::string waiting = cluster.Submit("--gres=gpu -c4 -t10 --mem=4000");
  EXPECT_EQ(cluster.Status(cluster.Submit("-c2 -t600 --mem=3000")), "RUNNING");
  EXPECT_EQ(cluster.Status(cluster.Submit("-c1 -t600 --mem=1001")), "Priority");
  EXPECT_EQ(cluster.Status(cluster.Submit("-c3 -t600 --mem=1")), "Priority");
  EXPECT_EQ(cluster.View(waiting).expected_start, cluster.now() + minutes(10));
}

TEST(Backfill, AHigherTierGoesFirst) {
  TestCluster cluster(
      "NodeName=n\nPartitionName=low Nodes=n Default=YES\nPartitionName=high Nodes=n "
      "PriorityTier=2\n");
  const std::string running = cluster.Submit();
  cluster.Submit();
  const std::string urgent = cluster.Submit("-p high");
  cluster.End(running);
  EXPECT_EQ(cluster.Running(), urgent);
}

TEST(Forecast, JobsBeyondTheReservationsGetAdvisoryTimes) {
  TestCluster cluster(
      "SchedulerParameters=bf_reservations=1\nNodeName=n\nPartitionName=p Nodes=n Default=YES\n");
  for (int i = 0; i < 4; ++i) cluster.Submit("-t10");
  const std::vector<JobView> jobs = cluster.List({.estimates = true});
  EXPECT_TRUE(jobs[1].start_is_reserved);
  EXPECT_FALSE(jobs[3].start_is_reserved);
  EXPECT_EQ(jobs[3].expected_start, cluster.now() + minutes(30));
}

}  // namespace
}  // namespace weft
