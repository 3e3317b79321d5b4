// An attempt's way through its phases, with an agent for each node.
#include <algorithm>
#include <memory>
#include <stdexcept>

#include "absl/strings/str_join.h"
#include "codec/stored.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

// Job 1 is the one under test. Its slots 0 to 2 are the nodes n1 to n3.
class Phases : public testing::Test {
 protected:
  static AgentId AgentOf(Slot slot) { return AgentId(10 + slot); }

  void Start(const std::string& settings, const std::string& options = "-N3") {
    c_ = std::make_unique<TestCluster>(
        settings + "\nNodeName=n[1-3]\nPartitionName=p Nodes=ALL Default=YES\n");
    Do([](Core& core) { core.DisconnectAgent(TestCluster::kAgent); });
    for (Slot slot = 0; slot < 3; ++slot) Connect(slot, AgentOf(slot), {});
    c_->Submit(options);
  }
  void Do(absl::FunctionRef<void(Core&)> event) {
    c_->Do([event](Core& core) { return event(core), 0; });
  }
  void Connect(Slot slot, AgentId agent, std::vector<StepId> steps) {
    Do([&](Core& core) {
      EXPECT_OK(core.ConnectAgent(agent, {absl::StrCat("n", slot + 1), "boot", std::move(steps)}));
    });
  }
  void StartStep() {
    Do([](Core& core) { EXPECT_OK(core.CreateStep(Admin(), {.job = JobId(1)})); });
  }
  void End(Slot slot, StepKind kind, const StepResult& result = {}) {
    const uint32_t number = kind == StepKind::kSrun ? 1 : StepId{.kind = kind}.IsHook() ? slot : 0;
    Do([&](Core& core) {
      core.AcceptReport(AgentOf(slot), {{JobId(1), 0, kind, number}, result});
    });
  }
  Job View() { return c_->View("1").job; }
  std::string PhaseAndNodes() {
    const Job job = View();
    return absl::StrCat(PhaseName(job.attempt->phase), " ",
                        job.attempt->HeldAllocation()->HostList());
  }
  int64_t CountOrders(OrderKind order_kind, StepKind kind) {
    return std::ranges::count_if(c_->TakeOrders(), [&](const Order& order) {
      return order.kind == order_kind && order.step_id.kind == kind;
    });
  }

  std::unique_ptr<TestCluster> c_;
};

TEST_F(Phases, FollowEachOtherAsTheLastNodeOfEachReports) {
  Start("Prolog=/p Epilog=/e PrivateShm=yes");
  for (Slot slot = 0; slot < 3; ++slot) {
    EXPECT_EQ(PhaseAndNodes(), "prolog n[1-3]");
    End(slot, StepKind::kProlog);
  }
  EXPECT_EQ(PhaseAndNodes(), "running n[1-3]");
  StartStep();
  End(0, StepKind::kBatch);
  for (Slot slot = 0; slot < 3; ++slot) {
    EXPECT_EQ(PhaseAndNodes(), "stopping n[1-3]");
    End(slot, StepKind::kSrun, {.user_cpu_micros = 10});
  }
  for (Slot slot = 0; slot < 3; ++slot) {
    EXPECT_EQ(PhaseAndNodes(), "epilog n[1-3]");
    End(slot, StepKind::kEpilog);
  }
  End(1, StepKind::kExtern, {.job_peak_memory_bytes = 7});
  EXPECT_EQ(PhaseAndNodes(), "releasing n[1,3]");
  End(0, StepKind::kExtern);
  End(2, StepKind::kExtern);
  EXPECT_EQ(PhaseAndNodes(), "ended n[1-3]");
  EXPECT_EQ(c_->Status("1"), "COMPLETED");
  EXPECT_EQ(View().attempt->steps_result.user_cpu_micros, 30);
  EXPECT_EQ(View().attempt->steps_result.job_peak_memory_bytes, 7);
}

TEST_F(Phases, ANodeThatDoesNotRespondKeepsOnlyItselfBusy) {
  Start("Epilog=/e");
  StartStep();
  const std::string next = c_->Submit("-N2");
  Do([](Core& core) { core.DisconnectAgent(AgentOf(0)); });  // The one with the script.
  c_->Control(JobAction::kCancel, "1");
  for (const Slot slot : {1U, 2U}) {
    EXPECT_EQ(c_->Status(next), "Resources");
    End(slot, StepKind::kSrun, {.stopped = true});
    End(slot, StepKind::kEpilog);
  }
  EXPECT_EQ(c_->Nodes(next), "n[2-3]");
  EXPECT_EQ(PhaseAndNodes(), "stopping n1");
  EXPECT_EQ(c_->snapshot().StartedJobs().size(), 2);

  c_->Restart();
  EXPECT_EQ(PhaseAndNodes(), "stopping n1");
  Connect(0, AgentOf(0), {});
  End(0, StepKind::kEpilog);
  EXPECT_EQ(c_->Status("1"), "CANCELLED");
  EXPECT_EQ(c_->Nodes("1"), "n[1-3]");
}

TEST_F(Phases, AJobIsListedOnceAfterItHasGivenItsFirstNodeBack) {
  Start("");
  StartStep();
  End(0, StepKind::kSrun);
  End(0, StepKind::kBatch);
  EXPECT_EQ(PhaseAndNodes(), "stopping n[2-3]");
  EXPECT_EQ(c_->snapshot().StartedJobs().size(), 1);
  EXPECT_THAT(c_->List({.filter = {.nodes = "n1"}}), testing::IsEmpty());
  // The public message says so too.
  EXPECT_EQ(Decode<Job>(Encode(View())).attempt->HeldAllocation()->HostList(), "n[2-3]");
}

TEST_F(Phases, TheNextAttemptWaitsForEveryNodeOfTheLast) {
  Start("", "-N2");
  StartStep();
  c_->Control(JobAction::kRequeue, "1");
  End(0, StepKind::kBatch, {.stopped = true});
  End(0, StepKind::kSrun, {.stopped = true});
  EXPECT_EQ(View().restarts, 0);
  End(1, StepKind::kSrun, {.stopped = true});
  EXPECT_EQ(View().restarts, 1);
}

TEST_F(Phases, OneNodesReportStoresOnlyThatNodesRecord) {
  Start("Prolog=/p");
  End(1, StepKind::kProlog);
  const ChangeSet& changes = c_->commits().back();
  EXPECT_THAT(changes.jobs, testing::IsEmpty());
  ASSERT_EQ(changes.attempt_nodes.size(), 1);
  EXPECT_EQ(changes.attempt_nodes[0].slot, 1);
}

TEST_F(Phases, AJobThatIsSuspendedDuringItsPrologGoesBackToIt) {
  Start("Prolog=/p", "-N1");
  c_->Control(JobAction::kSuspend, "1");
  EXPECT_EQ(PhaseAndNodes(), "suspended n1");
  c_->Control(JobAction::kResume, "1");
  EXPECT_EQ(PhaseAndNodes(), "prolog n1");
  c_->Control(JobAction::kSuspend, "1");
  c_->TakeOrders();
  End(0, StepKind::kProlog);
  EXPECT_EQ(CountOrders(OrderKind::kSuspend, StepKind::kBatch), 1);
}

TEST_F(Phases, EachNodeHasAnExternStepFromStartToEnd) {
  Start("");
  EXPECT_EQ(CountOrders(OrderKind::kLaunch, StepKind::kExtern), 3);
  Connect(1, AgentId(20), {});
  EXPECT_EQ(CountOrders(OrderKind::kLaunch, StepKind::kExtern), 1);
  End(0, StepKind::kBatch);
  EXPECT_EQ(CountOrders(OrderKind::kStop, StepKind::kExtern), 3);
  EXPECT_EQ(c_->Status("1"), "COMPLETED");  // A bare one is not waited for.
  Connect(1, AgentId(21), {{JobId(1), 0, StepKind::kExtern}});
  EXPECT_EQ(CountOrders(OrderKind::kStop, StepKind::kExtern), 1);
}

TEST_F(Phases, TheScriptIsTheExternStepOfAJobOnOneNode) {
  Start("", "-N1");
  EXPECT_EQ(CountOrders(OrderKind::kLaunch, StepKind::kExtern), 0);
}

class Format2Phases : public Phases, public testing::WithParamInterface<bool> {};

TEST_P(Format2Phases, AnEndingJobCleansUpItsIdleNodesThoughTheyAreDrained) {
  const bool has_epilog = GetParam();
  Start(has_epilog ? "Epilog=/e" : "");
  v1::Job message = Encode(View());
  message.set_state(v1::JOB_STATE_COMPLETING);
  message.mutable_run()->set_outcome(v1::JOB_STATE_CANCELLED);
  stored::Job row;
  ASSERT_TRUE(row.ParseFromString(message.SerializeAsString()));
  ChangeSet state{.next_job_id = 2, .nodes = {{.name = "n2", .drain = NodeCause()}}};
  codec::Get(row, state.jobs.emplace_back());

  MemoryStore history;
  Core core(c_->snapshot().cluster(), state, history, c_->now());
  ASSERT_OK(core.CatchUp());
  core.CheckInvariants();
  EXPECT_EQ(core.live().FindJob(JobId(1))->attempt->HeldAllocation()->HostList(),
            has_epilog ? "n[1-3]" : "n1");
}
INSTANTIATE_TEST_SUITE_P(WithAndWithoutEpilog, Format2Phases, testing::Bool());

TEST_F(Phases, TheInvariantsNoticeAJobThatSkippedItsProlog) {
  Start("Prolog=/p");
  ChangeSet state{.next_job_id = 2, .jobs = {View()}};
  EditAttempt(state.jobs[0], [](Attempt& attempt) { attempt.phase = Phase::kRunning; });
  MemoryStore history;
  EXPECT_THROW(Core(c_->snapshot().cluster(), state, history, c_->now()).CheckInvariants(),
               std::logic_error);
}

}  // namespace
}  // namespace weft
