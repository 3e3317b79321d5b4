#include "pmi/rank_tracker.h"

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using EarlyExit = RankTracker::EarlyExit;

TEST(RankTracker, ATaskThatEndsBeforeFinalizeLeavesTheOthersWaiting) {
  RankTracker tracker(2);
  tracker.OnInit(0);
  tracker.OnInit(1);
  EXPECT_EQ(tracker.FindEarlyExit(), std::nullopt);
  tracker.OnTaskEnded(1);
  EXPECT_EQ(tracker.FindEarlyExit(), (EarlyExit{1, true}));
  tracker.OnFinalize(0);
  EXPECT_EQ(tracker.FindEarlyExit(), std::nullopt);
}

TEST(RankTracker, ATaskThatNeverCalledInitMattersOnceAnotherDoes) {
  RankTracker tracker(2);
  tracker.OnTaskEnded(1);
  EXPECT_EQ(tracker.FindEarlyExit(), std::nullopt);
  tracker.OnInit(0);
  EXPECT_EQ(tracker.FindEarlyExit(), (EarlyExit{1, false}));
  tracker.OnTaskEnded(0);
  EXPECT_EQ(tracker.FindEarlyExit(), std::nullopt);
}

TEST(RankTracker, ATaskThatHasFinalizedMayEndUnlessAnotherProgramFollows) {
  RankTracker tracker(2);
  for (const uint32_t rank : {0, 0, 1}) tracker.OnInit(rank);
  tracker.OnFinalize(1);
  tracker.OnTaskEnded(1);
  EXPECT_EQ(tracker.FindEarlyExit(), std::nullopt);
  tracker.OnFinalize(0);
  tracker.OnInit(0);
  EXPECT_EQ(tracker.FindEarlyExit(), (EarlyExit{1, false}));
}

}  // namespace
}  // namespace weft
