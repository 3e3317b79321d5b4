#include "absl/time/time.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::hours;

class Reserved : public testing::Test {
 protected:
  TestCluster c_{
      "NodeName=n[1-3] Sockets=2 CoresPerSocket=2\nPartitionName=p Nodes=ALL Default=YES "
      "MaxTime=3-0\n",
      "Account=uni\nAccount=lab Parent=uni Users=user1\n"};
};

TEST_F(Reserved, OnlyJobsThatEndInTimeAreBackfilledBeforeMaintenance) {
  ASSERT_OK(c_.Reserve("m", "StartTime=now+1hour Duration=120 Users=root Nodes=ALL Flags=MAINT"));
  const std::string longer = c_.Submit("-t61");
  EXPECT_EQ(c_.Status(longer), "ReqNodeNotAvail, Reserved for maintenance");
  EXPECT_EQ(c_.View(longer).expected_start, c_.now() + hours(3));
  const std::string shorter = c_.Submit("-t60");
  EXPECT_EQ(c_.Running(), shorter);
  c_.End(shorter);
  c_.Advance(hours(3) - Duration(1));
  EXPECT_EQ(c_.Running(), "");
  c_.Advance(Duration(1));
  EXPECT_EQ(c_.Running(), longer);
}

TEST_F(Reserved, AJobWaitsForItsReservationAndEndsWithIt) {
  ASSERT_OK(c_.Reserve("r", "StartTime=now+1hour Duration=60 Accounts=uni NodeCnt=1"));
  const std::string job = c_.Submit("--reservation=r -c4", User(1));
  const std::string late = c_.Submit("--reservation=r", User(1));
  EXPECT_EQ(c_.Status(job), "Reservation");
  EXPECT_FAILS(c_.TrySubmit("--reservation=r", User(2)), "Access denied to requested reservation");
  EXPECT_FAILS(c_.TrySubmit("--reservation=r -N2", User(1)),
               "does not fit on those nodes of reservation r (n1)");
  c_.Advance(hours(1));
  EXPECT_EQ(c_.Running(), job);
  c_.Advance(hours(1));
  c_.End(job, {.stopped = true});
  EXPECT_EQ(c_.Status(job), "TIMEOUT");
  EXPECT_EQ(c_.Status(late), "ReservationDeleted");
}

TEST_F(Reserved, CoresAreKeptForTheirHoldersAndNoMore) {
  ASSERT_OK(c_.Reserve("r", "StartTime=now Duration=60 Users=user1 Nodes=n1 CoreCnt=3"));
  const std::string outside = c_.Submit("-w n1", User(2));
  c_.Submit("-w n1", User(2));
  EXPECT_EQ(c_.Running(), outside);
  c_.Control(JobAction::kCancel, "2");
  c_.End(outside);
  const std::string inside = c_.Submit("--reservation=r -n3", User(1));
  c_.Submit("--reservation=r", User(1));
  EXPECT_EQ(c_.Running(), inside);
  EXPECT_FAILS(c_.TrySubmit("--reservation=r -n4", User(1)),
               "the job needs 4 CPUs, but reservation r has only 3");
}

TEST_F(Reserved, NodesThatAreBusyAreNotTakenUnlessAFlagSaysSo) {
  c_.Submit("-w n1 -t120");
  ASSERT_OK(c_.Reserve("a", "StartTime=now+1hour Duration=60 Users=user1 NodeCnt=1"));
  EXPECT_EQ(c_.snapshot().reservations->back().HostList(), "n2");
  EXPECT_FAILS(
      c_.Reserve("b", "StartTime=now+1hour Duration=60 Users=user1 Nodes=ALL"),
      "needs 3 nodes, but 1 would be free; jobs, reservations, node leases or outages stand in "
      "the way on n[1-2]");
  ASSERT_OK(c_.Reserve("b", "StartTime=now+2hours Duration=60 Users=user1 Nodes=ALL"));
  EXPECT_FAILS(c_.Reserve("a", "Duration+=1", EditKind::kUpdate), "Requested nodes are busy");
  ASSERT_OK(c_.Reserve("c", "StartTime=now Duration=10 Users=user1 Nodes=n1 Flags=IGNORE_JOBS"));
  EXPECT_EQ(c_.Status(c_.Submit("--reservation=c -c4", User(1))), "Resources");
}

TEST_F(Reserved, MaintenanceKeepsOutTheJobsOfOtherReservations) {
  ASSERT_OK(c_.Reserve("r", "StartTime=now Duration=600 Users=user1 Nodes=n1"));
  ASSERT_OK(c_.Reserve("m", "StartTime=now+1hour Duration=60 Users=root Nodes=ALL Flags=MAINT"));
  EXPECT_EQ(c_.View(c_.Submit("--reservation=r -t90", User(1))).expected_start,
            c_.now() + hours(2));
}

TEST_F(Reserved, OneThatRecursIsKeptEachTime) {
  ASSERT_OK(c_.Reserve("r", "StartTime=now Duration=60 Users=user1 Nodes=ALL Flags=DAILY"));
  const std::string too_long = c_.Submit("-t 23:01:00");
  const std::string fits = c_.Submit("-t 23:00:00");
  c_.Advance(hours(1));
  EXPECT_EQ(c_.Running(), fits);
  c_.End(fits);
  const std::string inside = c_.Submit("--reservation=r", User(1));
  c_.Restart();
  c_.Attach();
  c_.Advance(hours(23));
  EXPECT_EQ(c_.Running(), inside);
  EXPECT_EQ(c_.Status(too_long), "ReqNodeNotAvail, May be reserved for other job");
}

TEST(Recurrence, KeepsTheLocalTimeOfDayAndSkipsTheOtherDays) {
  absl::TimeZone zone;
  ASSERT_TRUE(absl::LoadTimeZone("Europe/Brussels", &zone));
  const auto at = [&zone](int day) {
    return FromUnixSeconds(
        absl::ToUnixSeconds(absl::FromCivil(absl::CivilSecond(2027, 3, day, 9, 0, 0), zone)));
  };
  const auto after = [&](Recurrence recurrence, int day) {
    return Reservation{.recurrence = recurrence}.After({at(day), at(day) + hours(1)}, zone).start;
  };
  EXPECT_EQ(after(Recurrence::kDaily, 27), at(27) + hours(23));
  EXPECT_EQ(after(Recurrence::kWeekdays, 26), at(29));
  EXPECT_EQ(after(Recurrence::kWeekends, 21), at(27));
  EXPECT_EQ(after(Recurrence::kWeekly, 23), at(30));
}

TEST_F(Reserved, ARequestThatIsWrongSaysWhy) {
  for (const auto& [settings, phrase] : std::vector<std::pair<std::string, std::string>>{
           {"Duration=5 Users=a Nodes=n1", "A start time must be given"},
           {"StartTime=now Users=a Nodes=n1", "An end time or a duration"},
           {"StartTime=now Duration=5 Nodes=n1", "Either Users/Groups and/or Accounts"},
           {"StartTime=now Duration=5 Users=a", "Nodes, NodeCnt"},
           {"StartTime=now-1day Duration=5 Users=a Nodes=n1", "in the past"},
           {"StartTime=now Duration=61 Users=a Nodes=n1 Flags=HOURLY", "recurs every 01:00:00"},
           {"StartTime=now Duration=5 Users=a Nodes=n1 Flags=REFILL", "is not MAINT"},
           {"StartTime=now Duraton=5 Users=a Nodes=n1", "did you mean Duration?"},
           {"StartTime=now Duration=5 Users=a CoreCnt=13", "needs 13 cores, but 12 would be free"}})
    EXPECT_FAILS(c_.Reserve("r", settings), phrase);
  EXPECT_TRUE(c_.snapshot().reservations->empty());
}

TEST_F(Reserved, ANodeInOneCannotBeConfiguredAway) {
  ASSERT_OK(c_.Reserve("r", "StartTime=now Duration=60 Groups=staff Nodes=n3"));
  EXPECT_FAILS(c_.TrySubmit("--reservation=r", User(1)), "not for the groups of user1");
  EXPECT_OK(c_.TrySubmit("--reservation=r -H", User(1, {"staff"})));
  EXPECT_FAILS(c_.Reconfigure("NodeName=n[1-2]\nPartitionName=p Nodes=ALL\n"),
               "removing node n3 would strand reservation r");
}

}  // namespace
}  // namespace weft
