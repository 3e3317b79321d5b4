#include "absl/strings/str_join.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

class Hooks : public testing::Test {
 protected:
  // The hooks and scripts that have been launched since the last call.
  std::string Ordered() {
    std::vector<std::string> names;
    for (const Order& order : c_.TakeOrders()) {
      if (order.kind == OrderKind::kLaunch && order.step_id.kind != StepKind::kExtern)
        names.push_back(order.hook ? order.hook->hook.programs.front() + "@" + order.hook->node
                                   : "script");
    }
    return absl::StrJoin(names, " ");
  }

  void EndHook(StepKind kind, uint32_t slot, StepResult result = {}) {
    c_.Do([&](Core& core) {
      core.AcceptReport(TestCluster::kAgent, {{JobId(1), 0, kind, slot}, result});
      return 0;
    });
  }

  TestCluster c_{
      "Prolog=/p Epilog=/e "
      "SchedulerParameters=nohold_on_prolog_fail\nNodeName=n[1-3] RealMemory=1000\nPartitionName=p "
      "Nodes=ALL "
      "Default=YES\n"};
};

TEST_F(Hooks, AJobThatIsCancelledDuringItsPrologNeverRunsAndIsCleanedUpAfter) {
  c_.Submit("-N2");
  EXPECT_EQ(Ordered(), "/p@n1 /p@n2");
  c_.Control(JobAction::kCancel, "1");
  EndHook(StepKind::kProlog, 0);
  EXPECT_EQ(Ordered(), "/e@n1");
  EndHook(StepKind::kProlog, 1);
  EXPECT_EQ(Ordered(), "/e@n2");
  EndHook(StepKind::kEpilog, 1);
  EXPECT_EQ(c_.Status("1"), "COMPLETING");
  EndHook(StepKind::kEpilog, 0);
  EXPECT_EQ(c_.Status("1"), "CANCELLED");
}

TEST_F(Hooks, OnlyThoseThatTheAgentMissedAreOrderedAgain) {
  c_.Submit("-N2");
  Ordered();
  std::erase(c_.agent_steps(), StepId{JobId(1), 0, StepKind::kProlog, 1});
  c_.Restart();
  c_.Attach();
  EXPECT_EQ(Ordered(), "/p@n2");
}

TEST_F(Hooks, AfterAFailedPrologTheJobRunsElsewhere) {
  c_.Submit();
  EndHook(StepKind::kProlog, 0, {.launch_error = "/p exited with 1"});
  EndHook(StepKind::kEpilog, 0);
  EXPECT_EQ(Ordered(), "/p@n1 /e@n1 /p@n2");
  EXPECT_EQ(StatusOf(c_.snapshot().node(0).record).reason,
            "Prolog error for job 1: /p exited with 1");
}

TEST_F(Hooks, NoneIsWaitedForOnANodeThatIsDownAndSilent) {
  c_.Submit("--no-requeue");
  c_.Restart();
  ASSERT_OK(c_.Do([](Core& core) { return core.UpdateNodes(Admin(), {"n1", "down", "dead"}); }));
  EXPECT_EQ(c_.Status("1"), "NODE_FAIL");
}

TEST_F(Hooks, AJobThatEndedBeforeItsEpilogKeepsItsOutcomeAndItsTime) {
  c_.Submit("-t1");
  EndHook(StepKind::kProlog, 0);
  c_.Advance(Duration(50));
  c_.End("1");
  c_.Advance(Duration(500));
  EndHook(StepKind::kEpilog, 0);
  EXPECT_EQ(c_.Status("1"), "COMPLETED");
  EXPECT_EQ(c_.View("1").job.Elapsed(c_.now()), Duration(50));
}

class CancelledDuringItsEpilog : public Hooks {
 protected:
  std::string OutcomeAfter(const std::string& options, const StepResult& result) {
    c_.Submit(options);
    EndHook(StepKind::kProlog, 0);
    c_.End("1", result);
    EXPECT_EQ(c_.Status("1"), "COMPLETING");
    c_.Control(JobAction::kCancel, "1");
    c_.Restart();
    c_.Attach();
    EndHook(StepKind::kEpilog, 0);
    return c_.Status("1");
  }
};

TEST_F(CancelledDuringItsEpilog, AJobKeepsItsOutcome) {
  EXPECT_EQ(OutcomeAfter("", {}), "COMPLETED");
  EXPECT_FALSE(c_.View("1").job.cancelled_by);
}

TEST_F(CancelledDuringItsEpilog, AJobThatItsNodeStoppedIsNotRequeued) {
  EXPECT_EQ(OutcomeAfter("", {.stopped = true}), "CANCELLED");
}

TEST_F(CancelledDuringItsEpilog, AJobThatRanOutOfMemoryIsNotRetried) {
  EXPECT_EQ(OutcomeAfter("--mem=100 --retry-mem=2", {.out_of_memory = true}), "OUT_OF_MEMORY");
}

}  // namespace
}  // namespace weft
