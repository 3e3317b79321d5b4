// Reservations of GPUs and licences, and the flags that change how a reservation lives and ends.
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::minutes;

class ReservationFlags : public testing::Test {
 protected:
  // For user1 and for an hour from now, unless `more` says otherwise.
  absl::Status Reserve(const std::string& name, const std::string& more) {
    return c_.Reserve(name, "StartTime=now Duration=60 Users=user1 " + more);
  }
  std::string NodesOf(const std::string& name) {
    const Snapshot live = c_.snapshot();
    const Reservation* reservation = FindReservation(*live.reservations, name);
    return reservation == nullptr ? "gone" : reservation->HostList();
  }
  void SetState(const std::string& node, const std::string& state) {
    ASSERT_OK(c_.Do([&](Core& core) { return core.UpdateNodes(Admin(), {node, state, "test"}); }));
    c_.Advance(Duration(1));
  }
  bool Starts(const std::string& options, uint32_t uid) {
    const std::string job = c_.Submit("-t10 " + options, User(uid));
    const bool starts = c_.Status(job) == "RUNNING";
    if (!starts) c_.Control(JobAction::kCancel, job);
    return starts;
  }

  TestCluster c_{
      "GresTypes=gpu Licenses=Solver:4\nNodeName=n[1-3] CPUs=4\nNodeName=g[1-2] CPUs=8 "
      "Gres=gpu:a100:4\n"
      "PartitionName=p Nodes=n[1-3] Default=YES\nPartitionName=gpu Nodes=g[1-2]\n"};
};

TEST_F(ReservationFlags, GpusAreKeptFromEveryOtherJob) {
  ASSERT_OK(Reserve("cards", "Nodes=g1 TRESPerNode=cpu=2,gres/gpu=3"));
  ASSERT_OK(Reserve("cores", "Nodes=g1 CoreCnt=2"));
  const std::string on_g1 = "-p gpu -w g1 --gres=gpu:1";
  EXPECT_TRUE(Starts(on_g1, 2));
  EXPECT_FALSE(Starts(on_g1, 2));
  EXPECT_FALSE(Starts(on_g1 + " --reservation=cores", 1));
  EXPECT_FAILS(c_.TrySubmit("-p gpu --gres=gpu:4 --reservation=cards", User(1)),
               "needs 4 GPUs, but reservation cards has only 3");
  EXPECT_TRUE(Starts("-p gpu --gres=gpu:3 --reservation=cards", 1));
}

TEST_F(ReservationFlags, ATotalOfGpusIsSpreadOverTheNodesThatHaveThem) {
  ASSERT_TRUE(Starts("-p gpu -w g1 --gres=gpu:3", 2));
  EXPECT_FAILS(Reserve("r", "PartitionName=gpu TRES=cpu=2,gres/gpu=6"), "needs 1 more of gpu");
  EXPECT_FAILS(Reserve("r", "PartitionName=gpu NodeCnt=2 TRESPerNode=cpu=1,gres/gpu=2"),
               "needs 2 nodes with 2 of gpu, but 1 would be free");
  ASSERT_OK(Reserve("r", "PartitionName=gpu TRES=cpu=2,gres/gpu=5,gres/gpu:a100=5"));
  EXPECT_EQ(NodesOf("r"), "g[1-2]");
  c_.Restart();
  c_.Attach();
  EXPECT_FALSE(Starts("-p gpu --gres=gpu:1", 2));
  EXPECT_TRUE(Starts("--reservation=r -n2 --gpus=5", 1));
}

TEST_F(ReservationFlags, LicencesAreKeptFromJobsThatWouldRunIntoTheReservation) {
  ASSERT_OK(Reserve("r", "StartTime=now+30minutes TRES=license/solver=3 Flags=LICENSE_ONLY"));
  const std::string longer = c_.Submit("-t31 -L Solver:2", User(2));
  EXPECT_EQ(c_.Status(longer), "Licenses");
  EXPECT_EQ(c_.View(longer).expected_start, c_.now() + minutes(90));
  EXPECT_THAT(c_.Why(longer), testing::HasSubstr("reservation r holds 3 licences from"));
  EXPECT_TRUE(Starts("-L Solver:4", 2));
  EXPECT_FAILS(Reserve("s", "Licenses=Solver:1 Flags=ANY_NODES"),
               "needs 1 of Solver, but 0 would be free");
  EXPECT_FAILS(c_.TrySubmit("--reservation=r -L Solver:4", User(1)), "reservation r has only 3");
}

TEST_F(ReservationFlags, ALicenceReservationsJobsRespectOtherReservationsAndLeases) {
  ASSERT_OK(Reserve("seats", "Licenses=Solver:2 Flags=LICENSE_ONLY"));
  ASSERT_OK(Reserve("other", "Nodes=n1"));
  ASSERT_OK(c_.Do([](Core& core) { return core.EditLease(Admin(), {"n2", "user3"}); }));
  EXPECT_EQ(c_.Nodes(c_.Submit("--reservation=seats -L Solver:2", User(1))), "n3");
  EXPECT_FALSE(Starts("--reservation=seats -L Solver:1", 1));
  EXPECT_TRUE(Starts("-L Solver:2", 2));
  ASSERT_OK(c_.Do([](Core& core) { return core.EditLease(Admin(), {"n2"}); }));
  EXPECT_EQ(NodesOf("seats"), "");
}

TEST_F(ReservationFlags, MagneticDrawsInOnlyJobsThatEndInTime) {
  ASSERT_OK(Reserve("class", "Nodes=n3 Flags=MAGNETIC"));
  const std::string drawn = c_.Submit("-t60 -c4", User(1));
  EXPECT_EQ(c_.Nodes(drawn), "n3");
  EXPECT_EQ(c_.View(drawn).job.request->reservation, "class");
  const std::string overflow = c_.Submit("-t5 -c4", User(1));
  EXPECT_EQ(c_.View(overflow).job.request->reservation, "");
  c_.Control(JobAction::kRequeueHold, drawn);
  c_.End(drawn, {.stopped = true});
  EXPECT_EQ(c_.View(drawn).job.request->reservation, "");
  EXPECT_EQ(c_.Nodes(c_.Submit("-t61 -c4", User(1))), "n2");
  EXPECT_FALSE(Starts("", 2));
}

TEST_F(ReservationFlags, MagneticDrawsInJobsThatWereWaitingAlready) {
  ASSERT_OK(Reserve("class", "Nodes=n[1-3]"));
  const std::string job = c_.Submit("-t5 -a1-2", User(1));
  EXPECT_EQ(c_.Running(), "");
  ASSERT_OK(c_.Reserve("class", "Flags+=MAGNETIC", EditKind::kUpdate));
  EXPECT_EQ(c_.Running(), job + "_1 " + job + "_2");
}

TEST_F(ReservationFlags, AFlexJobMayOutgrowAndOutlastItsReservation) {
  ASSERT_OK(Reserve("loose", "StartTime=now+10minutes Nodes=n3 CoreCnt=2 Flags=FLEX"));
  const std::string job = c_.Submit("--reservation=loose -t120 -c3", User(1));
  EXPECT_EQ(c_.Nodes(job), "n3");
  c_.Advance(minutes(10));
  // The job uses the two reserved cores and one more, which leaves one.
  EXPECT_FALSE(Starts("-w n3 -c2", 2));
  EXPECT_TRUE(Starts("--reservation=loose -N3", 1));
  c_.Advance(minutes(61));
  EXPECT_EQ(NodesOf("loose"), "gone");
  EXPECT_EQ(c_.Status(job), "RUNNING");
}

TEST_F(ReservationFlags, AFlexJobStaysOutOfOtherReservations) {
  ASSERT_OK(Reserve("first", "Nodes=n[1-3]"));
  ASSERT_OK(Reserve("loose", "StartTime=now+2hours Nodes=n3 Flags=FLEX"));
  const std::string job = c_.Submit("--reservation=loose -t5", User(1));
  EXPECT_EQ(c_.View(job).expected_start, c_.now() + minutes(60));
}

TEST_F(ReservationFlags, ReplaceDownWaitsForASpareThatIsFree) {
  ASSERT_OK(Reserve("pair", "NodeCnt=2 Flags=REPLACE_DOWN"));
  const std::string inside = c_.Submit("--reservation=pair", User(1));
  const std::string outside = c_.Submit("", User(2));
  SetState("n1", "DRAIN");
  EXPECT_EQ(NodesOf("pair"), "n[1-2]");
  c_.End(outside);
  c_.Advance(Duration(10));
  EXPECT_EQ(NodesOf("pair"), "n[2-3]");
  EXPECT_EQ(c_.Status(inside), "RUNNING");
  EXPECT_OK(c_.Reserve("pair", "Duration=90", EditKind::kUpdate));
}

TEST_F(ReservationFlags, ReplaceKeepsAnIdleNodeWhileThereIsOne) {
  ASSERT_OK(Reserve("ready", "NodeCnt=1 Flags=REPLACE"));
  std::vector<std::string> jobs;
  for (const char* next : {"n2", "n3", "n3"}) {
    jobs.push_back(c_.Submit("--reservation=ready -t10", User(1)));
    c_.Advance(Duration(1));
    EXPECT_EQ(c_.Status(jobs.back()), "RUNNING");
    EXPECT_EQ(NodesOf("ready"), next);
  }
  // A node that has left is open to anyone, apart from what its job holds.
  EXPECT_FALSE(Starts("-w n2 -c4", 2));
  EXPECT_TRUE(Starts("-w n2 -c3", 2));
  c_.Restart();
  c_.Attach();
  c_.End(jobs.front());
  c_.Advance(Duration(10));
  EXPECT_EQ(NodesOf("ready"), "n1");
  EXPECT_FALSE(Starts("-w n1", 2));
}

TEST_F(ReservationFlags, ReplaceExchangesANodeThatIsBusyWhenTheReservationBegins) {
  ASSERT_OK(Reserve("ready", "StartTime=now+5minutes NodeCnt=1 Flags=REPLACE"));
  EXPECT_TRUE(Starts("-w n1 -t4", 2));
  c_.Advance(minutes(1));
  EXPECT_EQ(NodesOf("ready"), "n1");
  ASSERT_OK(c_.Reserve("ready", "StartTime=now+1minutes Flags+=IGNORE_JOBS", EditKind::kUpdate));
  c_.Advance(Duration(59));
  EXPECT_EQ(NodesOf("ready"), "n1");
  c_.Advance(Duration(1));
  EXPECT_EQ(NodesOf("ready"), "n2");
}

TEST_F(ReservationFlags, AReplacementHoldsTheSameCoresAndGpus) {
  ASSERT_OK(Reserve("cards", "Nodes=g1 TRES=cpu=2,gres/gpu=3 Flags=REPLACE_DOWN"));
  ASSERT_OK(Reserve("fixed", "Nodes=n1"));
  SetState("g1,n1", "DOWN");
  EXPECT_EQ(NodesOf("cards") + " " + NodesOf("fixed"), "g2 n1");
  EXPECT_FALSE(Starts("-p gpu --gres=gpu:2", 2));
  EXPECT_TRUE(Starts("-p gpu -c6 --gres=gpu:1", 2));
}

TEST_F(ReservationFlags, PurgeCompCountsFromTheLastJob) {
  ASSERT_OK(Reserve("r", "Nodes=n1 Flags=PURGE_COMP"));
  ASSERT_OK(Reserve("daily", "Nodes=n2 Flags=DAILY,PURGE_COMP=00:02:00"));
  c_.Advance(minutes(4));
  EXPECT_EQ(c_.snapshot().reservations->back().start, TestCluster::kStart + std::chrono::days(1));
  const std::string job = c_.Submit("--reservation=r", User(1));
  c_.Advance(minutes(10));
  c_.End(job);
  c_.Advance(minutes(5) - Duration(1));
  EXPECT_EQ(NodesOf("r"), "n1");
  c_.Advance(Duration(1));
  EXPECT_EQ(NodesOf("r"), "gone");
}

TEST_F(ReservationFlags, AFloatingReservationKeepsOutOnlyJobsLongerThanItsLead) {
  ASSERT_OK(Reserve("r", "StartTime=now+30minutes Nodes=n1 Flags=TIME_FLOAT"));
  EXPECT_FAILS(c_.TrySubmit("--reservation=r", User(1)), "TIME_FLOAT, and so never begins");
  const std::string longer = c_.Submit("-w n1 -t31", User(2));
  for (const Duration wait :
       {Duration(0), Duration(59), Duration(minutes(29)), Duration(minutes(600))}) {
    c_.Advance(wait);
    EXPECT_NE(c_.Status(longer), "RUNNING");
    const std::string shorter = c_.Submit("-w n1 -t29", User(2));
    EXPECT_EQ(c_.Status(shorter), "RUNNING");
    c_.End(shorter);
  }
  c_.Restart();
  c_.Attach();
  c_.Advance(minutes(45));
  EXPECT_NE(c_.Status(longer), "RUNNING");
  EXPECT_FAILS(c_.Reserve("r", "Flags-=TIME_FLOAT", EditKind::kUpdate),
               "only when a reservation is created");
  ASSERT_OK(c_.Reserve("r", "StartTime=now+40minutes", EditKind::kUpdate));
  EXPECT_EQ(c_.Status(longer), "RUNNING");
}

TEST_F(ReservationFlags, AFloatingReservationWithAnEndTimeGoesWhenItsStartGetsThere) {
  ASSERT_OK(c_.Reserve(
      "r", "StartTime=now+30minutes EndTime=now+60minutes Users=user1 Nodes=n1 Flags=TIME_FLOAT"));
  c_.Advance(minutes(29));
  EXPECT_EQ(NodesOf("r"), "n1");
  c_.Advance(minutes(2));
  EXPECT_EQ(NodesOf("r"), "gone");
}

TEST_F(ReservationFlags, WithNoHoldJobsAfterItsWaitingJobsRunOutsideIt) {
  ASSERT_OK(Reserve("ends", "Nodes=n1 Flags=NO_HOLD_JOBS_AFTER"));
  ASSERT_OK(Reserve("deleted", "StartTime=now+30minutes Nodes=n2 Flags=NO_HOLD_JOBS_AFTER"));
  c_.Submit("--reservation=ends -c4 -t60", User(1));
  const std::string outlasts = c_.Submit("--reservation=ends -c4 -t10", User(1));
  const std::string early = c_.Submit("--reservation=deleted -t10", User(1));
  ASSERT_OK(c_.Reserve("deleted", "", EditKind::kDelete));
  EXPECT_EQ(c_.Status(early), "RUNNING");
  EXPECT_NE(c_.Status(outlasts), "RUNNING");
  c_.Advance(minutes(60));
  EXPECT_EQ(c_.Status(outlasts), "RUNNING");
  EXPECT_EQ(c_.View(outlasts).job.request->reservation, "");
}

TEST_F(ReservationFlags, UserDeleteLetsOnlyItsUsersDeleteIt) {
  ASSERT_OK(Reserve("theirs", "Nodes=n1 Flags=USER_DELETE"));
  ASSERT_OK(Reserve("plain", "Nodes=n2"));
  const auto edit = [this](uint32_t uid, const ReservationEdit& what) {
    return c_.Do([&](Core& core) { return core.EditReservation(User(uid), what).status(); });
  };
  EXPECT_FAILS(edit(2, {EditKind::kDelete, "theirs"}), "Access/permission denied");
  EXPECT_FAILS(edit(1, {EditKind::kDelete, "plain"}), "Access/permission denied");
  EXPECT_FAILS(edit(1, {EditKind::kUpdate, "theirs", {{"Duration", "90"}}}),
               "Access/permission denied");
  EXPECT_OK(edit(1, {EditKind::kDelete, "theirs"}));
  EXPECT_EQ(NodesOf("theirs"), "gone");
}

TEST_F(ReservationFlags, SkipMovesOnToTheNextOccurrence) {
  ASSERT_OK(Reserve("daily", "Nodes=n1 Flags=DAILY"));
  ASSERT_OK(Reserve("once", "Nodes=n2"));
  EXPECT_FAILS(c_.Reserve("once", "Skip=", EditKind::kUpdate), "not skipable");
  const std::string job = c_.Submit("--reservation=daily -t10", User(1));
  EXPECT_FAILS(c_.Reserve("daily", "Skip=", EditKind::kUpdate), "is in use");
  c_.End(job);
  ASSERT_OK(c_.Reserve("daily", "Skip=", EditKind::kUpdate));
  EXPECT_EQ(c_.snapshot().reservations->front().start, TestCluster::kStart + std::chrono::days(1));
  EXPECT_TRUE(Starts("-w n1", 2));
}

TEST_F(ReservationFlags, AJobThatNamesSeveralRunsInTheFirstWithRoom) {
  ASSERT_OK(Reserve("a", "Nodes=n1"));
  ASSERT_OK(Reserve("b", "Nodes=n2 Duration=30"));
  ASSERT_OK(Reserve("closed", "Nodes=n3 Users=user2"));
  EXPECT_FAILS(c_.TrySubmit("--reservation=a,none", User(1)), "there is no reservation 'none'");
  const std::string first = c_.Submit("--reservation=closed,a,b -c4 -t50", User(1));
  const std::string second = c_.Submit("--reservation=closed,a,b -c4 -t20", User(1));
  const std::string third = c_.Submit("--reservation=closed,a,b -c4 -t20", User(1));
  EXPECT_EQ(c_.Nodes(first), "n1");
  EXPECT_EQ(c_.View(second).job.request->reservation, "b");
  EXPECT_EQ(c_.View(second).job.attempt->cutoff, c_.now() + minutes(30));
  EXPECT_EQ(c_.List({.filter = {.reservations = {"b"}}}).size(), 2);
  EXPECT_NE(c_.Status(third), "RUNNING");

  ASSERT_OK(c_.Reserve("closed", "Users+=user1", EditKind::kUpdate));
  EXPECT_EQ(c_.Nodes(third), "n3");

  // A job that is requeued has its choice again.
  EXPECT_EQ(c_.Control(JobAction::kRequeueHold, second), "");
  c_.End(second);
  c_.Restart();
  c_.Attach();
  EXPECT_EQ(c_.View(second).job.request->reservation, "closed,a,b");
}

TEST_F(ReservationFlags, NodesAreAddedAndTakenAway) {
  ASSERT_OK(Reserve("r", "Nodes=n1"));
  ASSERT_OK(c_.Reserve("r", "Nodes+=n[2-3] Nodes-=n1", EditKind::kUpdate));
  EXPECT_EQ(NodesOf("r"), "n[2-3]");
  EXPECT_FAILS(c_.Reserve("r", "Nodes-=n1", EditKind::kUpdate), "'n1' is not in the reservation");
  EXPECT_FAILS(c_.Reserve("r", "Nodes-=n[2-3]", EditKind::kUpdate), "no node would be left");
  ASSERT_OK(Reserve("cores", "Nodes=n1 CoreCnt=1"));
  EXPECT_FAILS(c_.Reserve("cores", "Nodes+=g1", EditKind::kUpdate), "of whole nodes");
}

TEST_F(ReservationFlags, WhatSlurmShowsIsAccepted) {
  EXPECT_OK(Reserve("r",
                    "Nodes=n[1-3] Features=(null) PartitionName=p Licenses=(null) Groups=(null) "
                    "Flags=MAINT,SPEC_NODES,STATIC,PART_NODES,ALL_NODES MaxStartDelay=(null)"));
}

TEST_F(ReservationFlags, NodesAreAddedAndTakenInOneListOrChosenAnew) {
  ASSERT_OK(Reserve("r", "Nodes=n[2-3]"));
  ASSERT_OK(c_.Reserve("r", "Nodes=+g[1-2],n1,-n3,g1", EditKind::kUpdate));
  EXPECT_EQ(NodesOf("r"), "g2,n[1-2]");
  ASSERT_OK(c_.Reserve("r", "Nodes=", EditKind::kUpdate));
  EXPECT_EQ(NodesOf("r"), "n[1-3]");
}

TEST(ReservationFeatures, BracketsAndCountsChooseTheNodes) {
  const auto picked = [](const std::string& settings) {
    TestCluster c(
        "NodeName=n[1-3] Features=old\nNodeName=n[4-7] Features=new\nPartitionName=p Nodes=ALL "
        "Default=YES\n");
    c.Submit("-w n4");
    const absl::Status status = c.Reserve("r", "StartTime=now Duration=60 Users=user1 " + settings);
    return status.ok() ? c.snapshot().reservations->front().HostList() : MessageOf(status);
  };
  EXPECT_EQ(picked("NodeCnt=4 Features=[old*1&new*2]"), "n[1-2,5-6]");
  EXPECT_EQ(picked("NodeCnt=3 Features=[new|old]"), "n[5-7]");
  EXPECT_THAT(picked("NodeCnt=4 Features=[old|new]"),
              testing::HasSubstr("Requested nodes are busy"));
  EXPECT_THAT(picked("NodeCnt=2 Features=[old*1&new*2]"),
              testing::HasSubstr("the counts of features"));
  EXPECT_THAT(picked("Nodes=n1 Features=old*1"), testing::HasSubstr("need NodeCnt"));
}

TEST_F(ReservationFlags, BadSettingsAreRefused) {
  for (const auto& [settings, phrase] : std::vector<std::pair<std::string, std::string>>{
           {"Licenses=Solver:1", "or Flags=LICENSE_ONLY"},
           {"Flags=LICENSE_ONLY", "Nodes, NodeCnt"},
           {"Licenses=Solver:5 Flags=ANY_NODES",
            "asks for 5 of Solver, but the cluster has only 4"},
           {"Licenses=none:1 Flags=ANY_NODES", "has no licence 'none'"},
           {"TRESPerNode=gres/gpu=1", "TRESPerNode needs Nodes"},
           {"Nodes=g1 TRES=mem=1G", "mem cannot be reserved"},
           {"Nodes=g1 TRES=gres/gpu=0", "gres/gpu must be from 1"},
           {"Nodes=n1 TRES=gres/gpu=1", "needs 1 more of gpu"},
           {"Nodes=g1 TRES=cpu=1 TRESPerNode=cpu=1", "but not both"},
           {"NodeCnt=1 Flags=REPLACE_DOWN,STATIC_ALLOC", "cannot be used with STATIC_ALLOC"},
           {"Nodes=n1 Flags=REPLACE", "not by name or by cores"},
           {"CoreCnt=1 Flags=REPLACE", "not by name or by cores"},
           {"NodeCnt=1 Flags=PURGE_COMP=0", "a minute or more"},
           {"NodeCnt=1 Flags=TIME_FLOAT", "a minute or more from now"},
           {"NodeCnt=1 StartTime=now+5minutes Flags=TIME_FLOAT,DAILY",
            "cannot be used with a recurrence"}})
    EXPECT_FAILS(Reserve("r", settings), phrase);
  EXPECT_EQ(NodesOf("r"), "gone");
}

}  // namespace
}  // namespace weft
