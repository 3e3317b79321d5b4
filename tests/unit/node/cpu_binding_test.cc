#include "node/cpu_binding.h"

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using enum CpuOrder;
using testing::ElementsAre;

// Two sockets of two cores of two threads, numbered as Linux often does.
// NOLINTBEGIN(bugprone-throwing-static-initialization)
const Cpus kAll = {0, 4, 1, 5, 2, 6, 3, 7};
const CpuGroups kSockets = {IndexSet::From({0, 4, 1, 5}), IndexSet::From({2, 6, 3, 7})};
const CpuGroups kCores = {IndexSet::From({0, 4}), IndexSet::From({1, 5}), IndexSet::From({2, 6}),
                          IndexSet::From({3, 7})};
// NOLINTEND(bugprone-throwing-static-initialization)

TEST(CpuBinding, TasksOrTheirCpusGoRoundTheSocketsAndCores) {
  EXPECT_EQ(DealCpus(kAll, 2, kSockets, kBlock, kCores, kBlock), kAll);
  EXPECT_THAT(DealCpus(kAll, 2, kSockets, kCyclic, kCores, kBlock),
              ElementsAre(0, 4, 2, 6, 1, 5, 3, 7));
  EXPECT_THAT(DealCpus(kAll, 2, kSockets, kFullCyclic, kCores, kBlock),
              ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
  EXPECT_THAT(DealCpus(kAll, 1, kSockets, kCyclic, kCores, kCyclic),
              ElementsAre(0, 2, 1, 3, 4, 6, 5, 7));
  EXPECT_THAT(DealCpus({0, 4, 1, 2}, 1, kSockets, kCyclic, kCores, kBlock),
              ElementsAre(0, 2, 4, 1));
}

TEST(CpuBinding, ASocketIsOnlyWhatTheStepHasOfIt) {
  EXPECT_THAT(Widen({4}, {0, 4, 1, 2}, kSockets), ElementsAre(0, 4, 1));
  EXPECT_THAT(Widen({1, 2}, {0, 4, 1, 2}, kSockets), ElementsAre(0, 4, 1, 2));
}

TEST(CpuBinding, TasksHaveCoresOfTheirOwnIfThereAreEnough) {
  EXPECT_THAT(CoresOfTask(kAll, 1, 4, 1, kCores), ElementsAre(1, 5));
  EXPECT_THAT(CoresOfTask(kAll, 3, 2, 1, kCores), ElementsAre(2, 6, 3, 7));
  EXPECT_THAT(CoresOfTask(kAll, 1, 8, 1, kCores), ElementsAre(0, 4));
}

TEST(CpuBinding, IdleThreadsAreLeftOut) {
  EXPECT_THAT(LimitThreads(kAll, 1, kCores), ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(LimitThreads(kAll, 0, kCores), kAll);
}

}  // namespace
}  // namespace weft
