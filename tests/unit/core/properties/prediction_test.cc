#include <gmock/gmock.h>

#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

std::string PredictiveSite(const std::string& parameters) {
  return "SchedulerParameters=" + parameters +
         "\nNodeName=n1 CPUs=4\nPartitionName=p Nodes=ALL Default=YES\n";
}

// Both ask for ten hours. One's jobs take a minute, and the other's nine hours.
void Teach(TestCluster& cluster) {
  for (int round = 0; round < 4; ++round) {
    for (const auto& [user, length] : {std::pair(1, minutes(1)), {2, minutes(540)}}) {
      const std::string job = cluster.Submit("-c4 -t600", User(user));
      cluster.Advance(length);
      cluster.End(job);
    }
  }
}

TEST(Prediction, TheJobThatIsExpectedToBeShortGoesFirstEvenAfterARestart) {
  for (const std::string parameters : {"predictive", "bf_reservations=16"}) {
    TestCluster cluster(PredictiveSite(parameters));
    Teach(cluster);
    cluster.Restart();
    cluster.Attach();
    const std::string blocker = cluster.Submit("-c4 -t10", User(3));
    const std::string slow = cluster.Submit("-c4 -t600", User(2));
    const std::string quick = cluster.Submit("-c4 -t600", User(1));
    cluster.End(blocker);
    EXPECT_EQ(cluster.Running(), parameters == "predictive" ? quick : slow);
  }
}

TEST(Prediction, PatiencePutsAJobAheadOfAnyThatIsShort) {
  TestCluster cluster(PredictiveSite("predictive=60"));
  Teach(cluster);
  const std::string blocker = cluster.Submit("-c4 -t600", User(3));
  const std::string slow = cluster.Submit("-c4 -t600", User(2));
  cluster.Advance(hours(1));
  cluster.Submit("-c4 -t600", User(1));
  cluster.End(blocker);
  EXPECT_EQ(cluster.Running(), slow);
}

TEST(Prediction, BackfillAndKillsKeepToTheLimit) {
  TestCluster cluster(PredictiveSite("predictive=1"));
  Teach(cluster);
  const std::string blocker = cluster.Submit("-c2 -t60", User(3));
  const std::string wide = cluster.Submit("-c4 -t10", User(3));
  cluster.Advance(minutes(2));
  const std::string quick = cluster.Submit("-c2 -t600", User(1));
  EXPECT_EQ(cluster.Status(quick), "Priority");
  cluster.End(blocker);
  cluster.End(wide);
  cluster.Advance(hours(9));
  EXPECT_EQ(cluster.Status(quick), "RUNNING");
}

TEST(WholeNodes, AReservationThenKeepsOutWhatWouldFitBesideIt) {
  for (const std::string parameters : {"bf_whole_nodes", "bf_reservations=16"}) {
    TestCluster cluster(PredictiveSite(parameters));
    cluster.Submit("-c2 -t60");
    cluster.Submit("-c3 -t60");
    EXPECT_EQ(cluster.Status(cluster.Submit("-c1 -t600")),
              parameters == "bf_whole_nodes" ? "Priority" : "RUNNING");
  }
}

TEST(Forecast, JobsBeyondTheBudgetGetRoughTimesNearTheExactOnes) {
  TestCluster cluster(PredictiveSite("bf_reservations=1"));
  for (int job = 0; job < 200; ++job) cluster.Submit("-c2 -t60");
  const Snapshot live = cluster.snapshot();
  ResourcePlan resources = PlanOfStartedJobs(live, cluster.now(), nullptr);
  std::map<JobId, Time> rough;
  Forecast(resources, WaitingJobs(live, cluster.now()), nullptr, cluster.now(), 50,
           {[](JobId, const Booking&) {},
            [&rough](JobId id, const Shape&, Time start) { rough[id] = start; }});
  EXPECT_GT(rough.size(), 150);
  const Estimates exact = EstimateStarts(live, cluster.now());
  for (const auto& [id, start] : rough)
    EXPECT_LE(std::chrono::abs(start - exact.Find(id)->start), hours(1));
}

TEST(LongLine, AJobFarBehindThousandsOfShapesIsStillBackfilled) {
  TestCluster cluster(PredictiveSite("bf_reservations=1"));
  cluster.Submit("-c3 -t60");
  const auto payload = std::make_shared<Payload>(Payload{"#!/bin/sh\n", {}});
  ASSERT_TRUE(cluster
                  .Do([&](Core& core) {
                    absl::Status status;
                    for (int job = 0; job < 6000; ++job)
                      status.Update(
                          core.Submit(User(1),
                                      {.spec = {.work_dir = "/"},
                                       .request = {.time_limit = minutes(100 + job), .tasks = 4}},
                                      payload)
                              .status());
                    return status;
                  })
                  .ok());
  const std::string too_long = cluster.Submit("-c1 -t61");
  const std::string fits = cluster.Submit("-c1 -t60");
  EXPECT_EQ(cluster.Running(), "1 " + fits);
  EXPECT_EQ(cluster.Status(too_long), "Priority");
}

}  // namespace
}  // namespace weft
