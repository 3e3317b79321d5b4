#include "node/launch_queue.h"

#include <set>

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using Kind = LaunchVerdict::Kind;

class Launches : public testing::Test {
 protected:
  void Launch(uint32_t job, uint32_t uid, StepKind kind = StepKind::kBatch) {
    auto launch = std::make_shared<weft::Launch>();
    launch->job.spec = std::make_shared<JobSpec>(JobSpec{.owner = {Uid(uid)}});
    queue_.Add({.step_id = {JobId(job), 0, kind}, .launch = std::move(launch)}, {}, actions_);
  }
  void Tell(OrderKind kind, uint32_t job) { queue_.Add({kind, {JobId(job)}}, {}, actions_); }

  // The orders that go when the launches of the jobs in `waiting` must wait. A launch reads as its
  // job's id, and any other order has a "+" after that.
  std::string Advance(const std::set<uint32_t>& waiting) {
    queue_.Advance(
        [&](const Order& order, LaunchQueue::TimePoint) {
          return LaunchVerdict{waiting.contains(order.step_id.job.value()) ? Kind::kWait
                                                                           : Kind::kGo};
        },
        actions_);
    std::string gone;
    for (const Order& order : std::exchange(actions_.orders, {}))
      absl::StrAppend(&gone, gone.empty() ? "" : " ", order.step_id.job.value(),
                      order.launch ? "" : "+");
    return gone;
  }

  LaunchQueue queue_;
  AgentActions actions_;
};

TEST_F(Launches, ALaunchThatWaitsHoldsUpOnlyItsRunAndItsUsersLaterScripts) {
  Launch(1, 1000);
  Tell(OrderKind::kSuspend, 1);
  Launch(2, 1000);
  Launch(3, 1001);
  Launch(4, 1000, StepKind::kSrun);
  Tell(OrderKind::kSignal, 5);
  EXPECT_EQ(Advance({1}), "5+ 3 4");
  EXPECT_EQ(Advance({}), "1 1+ 2");
  EXPECT_TRUE(queue_.empty());
}

TEST_F(Launches, AnExternStepDoesNotWait) {
  Launch(1, 1000, StepKind::kExtern);
  EXPECT_EQ(Advance({1}), "1");
}

TEST_F(Launches, ARunThatIsStoppedWhileItWaitsNeverStarts) {
  Launch(1, 1000);
  Tell(OrderKind::kStop, 1);
  EXPECT_EQ(Advance({}), "");
  ASSERT_EQ(actions_.reports.size(), 1);
  EXPECT_TRUE(actions_.reports[0].result.stopped);
}

TEST_F(Launches, ARefusalIsReportedWithItsCauseAndRemedy) {
  Launch(1, 1000);
  queue_.Advance(
      [](const Order&, LaunchQueue::TimePoint) {
        return LaunchVerdict{Kind::kRefuse, "no owner", Remedy::kRequeueAndHold};
      },
      actions_);
  EXPECT_TRUE(actions_.orders.empty());
  ASSERT_EQ(actions_.reports.size(), 1);
  EXPECT_EQ(actions_.reports[0].result.launch_error, "no owner");
  EXPECT_EQ(actions_.reports[0].remedy, Remedy::kRequeueAndHold);
}

}  // namespace
}  // namespace weft
