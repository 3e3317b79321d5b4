// Jobs that run in a reservation without naming it: guests, and the jobs of a magnet's groups.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

class ReservationGuests : public testing::Test {
 protected:
  absl::Status Reserve(const std::string& more) {
    return c_.Reserve("class", "Duration=600 Nodes=n[1-2] " + more);
  }

  TestCluster c_{
      "Licenses=solver:1\nNodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL Default=YES\n"};
};

TEST_F(ReservationGuests, OnlyAJobThatMakesWayInTimeIsAGuest) {
  ASSERT_OK(Reserve("StartTime=now Users=user1 MaxStartDelay=2 Licenses=solver"));
  const std::string quick = c_.Submit("--signal=R:USR1@120");
  for (const Text options :
       {"--signal=R:USR1@121", "--signal=USR1@10", "--signal=R:USR1@10 -L solver", ""})
    EXPECT_NE(c_.Status(c_.Submit(std::string(options))), "RUNNING") << options;
  EXPECT_EQ(c_.Running(), quick);
}

TEST_F(ReservationGuests, AReservationWithoutADelayTakesNone) {
  ASSERT_OK(Reserve("StartTime=now Users=user1"));
  const std::string job = c_.Submit("--signal=R:USR1@0");
  EXPECT_EQ(c_.Running(), "");
  ASSERT_OK(c_.Reserve("class", "MaxStartDelay=1", EditKind::kUpdate));
  EXPECT_EQ(c_.Running(), job);
}

TEST_F(ReservationGuests, OnlyTheGuestsInTheWayAreRequeuedAfterTheirSignal) {
  ASSERT_OK(Reserve("StartTime=now Users=user1 MaxStartDelay=2"));
  const std::string older = c_.Submit("-c4 -t60 --signal=R:USR1@90");
  c_.Advance(Duration(100));
  const std::string newer = c_.Submit("-c4 -t60 --signal=R:USR1@90");
  const std::string own = c_.Submit("-c4 -t10 --reservation=class", User(1));
  c_.Restart();
  c_.Attach();
  c_.Advance(Duration(89));
  EXPECT_EQ(c_.Running(), older + " " + newer);
  EXPECT_TRUE(c_.View(newer).job.attempt->warned);
  c_.Advance(Duration(1));
  c_.End(newer, {.signal = 15, .stopped = true});
  EXPECT_EQ(c_.Running(), older + " " + own);
  EXPECT_EQ(c_.View(newer).job.state, JobState::kPending);
}

TEST_F(ReservationGuests, AGuestIsLeftAloneUntilTheReservationBegins) {
  const std::string guest = c_.Submit("-N2 -c4 -t600 --signal=R:USR1@30");
  EXPECT_FAILS(Reserve("StartTime=now+10minutes Users=user1"), "busy");
  ASSERT_OK(Reserve("StartTime=now+10minutes Users=user1 MaxStartDelay=1"));
  c_.Submit("-t10 --reservation=class", User(1));
  c_.Advance(Duration(599));
  EXPECT_FALSE(c_.View(guest).job.attempt->warned);
  c_.Advance(Duration(1));
  EXPECT_TRUE(c_.View(guest).job.attempt->warned);
}

TEST_F(ReservationGuests, AMagnetForAGroupTakesTheJobsOfItsMembers) {
  ASSERT_OK(Reserve("StartTime=now Groups=lab Flags=MAGNETIC"));
  const std::string outsider = c_.Submit("-t5", User(1, {"office"}));
  const std::string member = c_.Submit("-t5", User(2, {"lab"}));
  EXPECT_EQ(c_.Running(), member);
  c_.Restart();
  c_.Attach();
  c_.Submit("-t5", User(2, {"office"}));
  EXPECT_EQ(c_.Running(), member);
  c_.Submit("-t5 --hold", User(1, {"lab"}));
  EXPECT_EQ(c_.Status(outsider), "RUNNING");
}

}  // namespace
}  // namespace weft
