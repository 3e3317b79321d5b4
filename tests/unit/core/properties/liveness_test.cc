// Whatever the scheduler's budgets, a job that could start does.
#include "tests/unit/support/liveness.h"

#include <random>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using absl::StrCat;

constexpr Text kOverlapping =
    "SelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\n"
    "NodeName=n[1-6] CPUs=4 RealMemory=1000 Features=a\nNodeName=m[1-2] CPUs=4 RealMemory=1000\n"
    "PartitionName=capped Nodes=n[1-6] MaxCPUsPerNode=2 Default=YES\n"
    "PartitionName=all Nodes=ALL\nPartitionName=apart Nodes=m[1-2]\n";

void PlayRandomly(TestCluster& c, std::mt19937& dice) {
  constexpr auto kPartitions =
      std::to_array<Text>({"capped", "capped", "all", "apart", "all,apart"});
  const std::vector<std::string> running = absl::StrSplit(c.Running(), ' ', absl::SkipEmpty());
  if (dice() % 4 == 0 && !running.empty()) return c.End(running[dice() % running.size()]);
  if (dice() % 8 == 0) return c.Advance(Duration(20));
  c.Submit(
      StrCat("-p ", kPartitions.at(dice() % kPartitions.size()), " -N", 1 + (dice() % 2), " -c",
             1 + (dice() % 2), " -t", 60 + (dice() % 30), " --mem=", 100 * (1 + (dice() % 8))),
      User(1000 + (dice() % 3)));
}

TEST(Liveness, AJobThatCouldStartDoesWithinABoundedNumberOfPasses) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 dice(seed);
    TestCluster c(StrCat(kOverlapping, seed % 2 == 0
                                           ? ""
                                           : "PriorityType=priority/multifactor\n"
                                             "PriorityWeightAge=9999\nPriorityMaxAge=10\n"));
    Budgets budgets = kTinyBudgets;
    budgets.pass.ordered_work = static_cast<int64_t>(seed / 2) * 7;
    c.SetBudgets(budgets);
    for (int event = 1; event <= 60; ++event) {
      const int before = c.batches();
      const size_t running = c.snapshot().StartedJobs().size();
      PlayRandomly(c, dice);
      const Snapshot snapshot = c.snapshot();
      const Job* starving = FindStartableJob(snapshot, c.now(), [](const Job&) { return false; });
      ASSERT_EQ(starving, nullptr) << "job " << starving->Label() << " after event " << event;
      // Each start is a change, after which every group is looked at once more.
      const size_t starts = snapshot.StartedJobs().size() + 1 - running;
      ASSERT_LE(c.batches() - before, (starts + 1) * 2 * (event + 2));
    }
  }
}

TEST(Liveness, ABusyQueueCannotKeepTheSkimFromItsLastJob) {
  TestCluster c{std::string(kOverlapping)};
  c.SetBudgets(kTinyBudgets);
  c.Submit("-N6 -c2 -t600");
  for (int limit = 1; limit <= 20; ++limit) c.Submit(StrCat("-c2 -t", limit));
  c.Submit("-p all -N8 -c4 -t5");
  c.SetSettles(false);
  const std::string small = c.Submit("-p all -t1");
  // Every batch now has a change, and a new group, before the skim has been round.
  for (int batch = 0; batch < 24; ++batch) c.Submit(StrCat("-c2 -t", 100 + batch));
  EXPECT_EQ(c.Status(small), "RUNNING");
}

TEST(Liveness, EachPartitionsFirstJobIsPlannedAfterTheBudgetIsSpent) {
  TestCluster c{std::string(kOverlapping)};
  c.SetBudgets({.pass = {.ordered_work = 0}});
  c.Submit("-N6 -c2 -t600");
  for (int limit = 1; limit <= 5; ++limit) c.Submit(StrCat("-c2 -t", limit));
  c.Submit("-p apart -c4 -t10");
  const std::string wide = c.Submit("-p apart -N2 -c4 -t10");
  EXPECT_TRUE(c.View(wide).start_is_reserved);
  EXPECT_NE(c.Status(c.Submit("-p apart -c4 -t20")), "RUNNING");
  EXPECT_EQ(c.Status(c.Submit("-p apart -c4 -t5")), "RUNNING");
}

TEST(Constraints, ChoicesOfTheSameNodesAreTriedOnce) {
  TestCluster c{std::string(kOverlapping)};
  const std::string id = c.Submit("-H -p all -C [a|a|(a&a)|a]");
  const Snapshot live = c.snapshot();
  EXPECT_EQ(live.ClassOf(*live.jobs.Find(std::stoi(id)))->Best().shape->eligible->pools.size(), 1);
}

TEST(Constraints, OneThatNamesThePartitionManyTimesOverIsRefused) {
  std::string config = "NodeName=n[1-1024] Features=a\nPartitionName=p Nodes=ALL Default=YES\n";
  std::vector<std::string> choices;
  for (int i = 0; i < 17; ++i) {
    absl::StrAppend(&config, "NodeName=m", i, " Features=f", i, "\n");
    choices.push_back(StrCat("(a|f", i, ")"));
  }
  TestCluster c(config);
  EXPECT_FAILS(c.TrySubmit(StrCat("-C [", absl::StrJoin(choices, "|"), "]")),
               "Invalid feature specification: the constraint is too complex: its choices and "
               "counts name the nodes of p more than "
               "16 times over");
  choices.pop_back();
  EXPECT_OK(c.TrySubmit(StrCat("-C [", absl::StrJoin(choices, "|"), "]")));
}

}  // namespace
}  // namespace weft
