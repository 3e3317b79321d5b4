// Requests that are prepared on a snapshot, or spread over batches, while the cluster moves on.
#include "tests/unit/support/liveness.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using absl::StrCat;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum JobAction;

class LongRequests : public testing::Test {
 protected:
  JobControlTask Plan(JobControl control) {
    return JobControlTask::Plan({c.snapshot(), Admin(), c.now()}, c.history(), std::move(control))
        .value();
  }
  // One record in each batch.
  std::vector<JobFault> Finish(JobControlTask task) {
    while (!task.done()) c.Do([&task](Core& core) { return core.Advance(task), true; });
    return task.TakeFaults(c.snapshot());
  }
  PreparedSubmission PrepareDependent(const std::string& dependency) {
    return Prepare(c.snapshot(), c.history(),
                   {.spec = {.work_dir = "/"}, .dependency = dependency});
  }
  std::string Submit(PreparedSubmission prepared) {
    return StrCat(c.Do([&](Core& core) {
                     return core.Submit(User(1000), prepared,
                                        std::make_shared<Payload>(Payload{"#!/bin/sh\n"}));
                   })->id.value());
  }

  TestCluster c{"NodeName=n CPUs=2\nPartitionName=p Nodes=n Default=YES\n"};
};

TEST_F(LongRequests, NoJobStartsBecauseTheSameRequestCancelledTheOneAhead) {
  const std::string running = c.Submit("-c2");
  const std::string next = c.Submit("-c2");
  const std::string dependent = c.Submit("-d afterany:" + next);
  c.Control(kHold, running);
  c.TakeOrders();
  EXPECT_THAT(Finish(Plan({kCancel, {.jobs = {running, next, dependent}}})), IsEmpty());
  c.End(running, {.stopped = true});
  for (const std::string& job : {next, dependent}) {
    EXPECT_EQ(c.Status(job), "CANCELLED");
    EXPECT_EQ(c.View(job).job.attempt, nullptr);
  }
}

TEST_F(LongRequests, TasksThatStartMeanwhileAreChangedOnce) {
  const std::string array = c.Submit("-a 1-5 -t 30");
  JobControlTask task =
      Plan({.action = kUpdate, .filter = {.jobs = {array}}, .settings = {{"TimeLimit", "-10"}}});
  c.End(array + "_1");
  EXPECT_THAT(Finish(std::move(task)), IsEmpty());
  for (const Text index : {"2", "3", "4"})
    EXPECT_EQ(c.View(StrCat(array, "_", index)).job.time_limit, std::chrono::minutes(20)) << index;
}

TEST_F(LongRequests, TheWaitingTasksAreCancelledBeforeThoseThatStartedMeanwhile) {
  const std::string blocker = c.Submit("-c2");
  const std::string array = c.Submit("-a 1-9");
  JobControlTask task = Plan({kCancel, {.jobs = {array}}});
  c.End(blocker);
  c.Do([&task](Core& core) { return core.Advance(task), true; });
  EXPECT_FALSE(c.snapshot().AnyPending({JobId(std::stoi(array))}));
  EXPECT_THAT(Finish(std::move(task)), IsEmpty());
  EXPECT_EQ(c.Status(array + "_2"), "COMPLETING");
}

TEST_F(LongRequests, AJobThatEndsMeanwhileIsReportedOrRequeued) {
  const std::string first = c.Submit();
  const std::string second = c.Submit();
  JobControlTask hold = Plan({kHold, {.jobs = {first}}});
  JobControlTask requeue = Plan({kRequeueHold, {.jobs = {second}}});
  c.End(first);
  c.End(second);
  EXPECT_EQ(Finish(std::move(hold)).at(0).kind, FaultKind::kAlreadyEnded);
  EXPECT_THAT(Finish(std::move(requeue)), IsEmpty());
  EXPECT_EQ(c.Status(second), "JobHeldUser");
}

TEST_F(LongRequests, ListedTasksAreToldApartFromHistoryThatIsReadOnce) {
  const std::string array = c.Submit("-a 1-2");
  c.End(array + "_1");
  c.End(array + "_2");
  int reads = 0;
  const auto counted = [&](const HistoryQuery& query, JobVisitor visit) {
    ++reads;
    return c.history()(query, visit);
  };
  const std::vector<JobFault> faults = Finish(
      JobControlTask::Plan({c.snapshot(), Admin(), c.now()}, counted,
                           {kCancel, {.jobs = {array + "_1", array + "_3", array + "_[2-9]"}}})
          .value());
  ASSERT_EQ(faults.size(), 3);
  EXPECT_EQ(faults[0].kind, FaultKind::kAlreadyEnded);
  EXPECT_EQ(faults[1].kind, FaultKind::kUnknownJob);
  EXPECT_EQ(faults[2].kind, FaultKind::kAlreadyEnded);
  EXPECT_EQ(reads, 1);
  EXPECT_OK(Prepare(c.snapshot(), counted,
                    {.dependency = StrCat("afterok:", array, ":", array, "_1,afterany:", array)})
                .targets);
  EXPECT_EQ(reads, 2);
}

TEST_F(LongRequests, ADependencySeesTheFailuresSinceItWasLookedUp) {
  const std::string array = c.Submit("-a 1-2");
  c.End(array + "_1");
  PreparedSubmission whole = PrepareDependent("afterok:" + array);
  PreparedSubmission good_task = PrepareDependent("afterok:" + array + "_1");
  c.End(array + "_2", {.exit_code = 1});
  EXPECT_EQ(c.Status(Submit(std::move(whole))), "DependencyNeverSatisfied");
  EXPECT_EQ(c.Status(Submit(std::move(good_task))), "RUNNING");
}

TEST_F(LongRequests, DependentsAreToldOverSeveralBatchesAndAfterARestart) {
  c.SetBudgets(kTinyBudgets);
  const std::string array = c.Submit("-a 1-2");
  std::vector<std::string> dependents(8);
  for (std::string& job : dependents) job = c.Submit("-d afterok:" + array);
  c.SetSettles(false);
  // The last to be told of the first end hear of it when no task is left. It is not the last word.
  c.End(array + "_1");
  c.End(array + "_2", {.exit_code = 1});
  c.Do([](Core&) { return true; });
  EXPECT_EQ(c.Status(dependents.back()), "Dependency");
  c.SetSettles(true);
  c.Restart();
  c.Attach();
  for (const std::string& job : dependents) EXPECT_EQ(c.Status(job), "DependencyNeverSatisfied");
}

TEST_F(LongRequests, ATaskMayWaitForAnotherOfItsRecordButNotForItself) {
  const std::string array = c.Submit("-H -a 1-3");
  EXPECT_EQ(c.Update(array + "_2", "Dependency=afterok:" + array + "_1"), "");
  EXPECT_THAT(c.Update(array + "_1", "Dependency=afterok:" + array + "_2"), HasSubstr("Circular"));
  EXPECT_THAT(c.Update(array + "_3", "Dependency=afterok:" + array), HasSubstr("Circular"));
}

TEST_F(LongRequests, AnArrayWithAftercorrHasALimitOnItsTerms) {
  const std::string first = c.Submit("-H -a 0-1000");
  std::string terms = "aftercorr:" + first;
  for (int task = 0; task < 100; ++task) absl::StrAppend(&terms, ",afterok:", first, "_", task);
  EXPECT_FAILS(c.TrySubmit("-a 0-1000 -d " + terms), "each of the 1001 tasks has all 101 terms");
  EXPECT_OK(c.TrySubmit("-a 0-900 -d " + terms));

  ASSERT_OK(
      c.Reconfigure("MaxArraySize=1000001\nNodeName=n\nPartitionName=p Nodes=n Default=YES\n"));
  const std::string two = StrCat("aftercorr:", first, ":", c.Submit("-H -a 0-1"));
  EXPECT_OK(c.TrySubmit("-a 1-1000000 -d " + two));
  EXPECT_FAILS(c.TrySubmit(StrCat("-a 1-1000000 -d ", two, ":", c.Submit("-H -a 0-1"))),
               "1000000 tasks have 3 counterparts each");
}

TEST_F(LongRequests, AnArraysMailKnowsOfEarlyFailuresWithOrWithoutARestart) {
  for (const bool restarts : {false, true}) {
    const std::string array = c.Submit("-a 1-2 --mail-type=FAIL");
    c.End(array + "_1", {.exit_code = 1});
    if (restarts) c.Restart();
    c.Attach();
    c.End(array + "_2");
    EXPECT_THAT(c.TakeMail(), testing::ElementsAre(HasSubstr("Failed, Mixed")));
  }
}

TEST_F(LongRequests, AnEditOfAccountsIsPlannedAgainIfTheyHaveChanged) {
  const AccountEdit edit{{{ChangeKind::kAdd, {.kind = EntityKind::kAccount, .name = "late"}}}};
  const AccountChange stale = PlanAccountChange(c.snapshot(), Admin(), edit).value();
  ASSERT_OK(c.Manage("add account early"));
  EXPECT_TRUE(absl::IsAborted(c.Do([&](Core& core) { return core.EditAccounts(stale); })));
  EXPECT_NE(c.snapshot().accounts->FindAccount("early"), kNoHolder);
}

TEST_F(LongRequests, ATestedJobIsForecastWithoutTheReservationThatHasGoneSince) {
  ASSERT_OK(c.Reserve("r", "Users=user0 Nodes=n StartTime=now Duration=60"));
  PreparedSubmission prepared = Prepare(
      c.snapshot(), c.history(), {.spec = {.work_dir = "/"}, .request = {.reservation = "r"}});
  const Job job = c.Do([&](Core& core) { return core.WillRun(Admin(), prepared); }).value();
  EXPECT_TRUE(EstimateNewcomer(c.snapshot(), c.now(), job));
  ASSERT_OK(c.Reserve("r", "", EditKind::kDelete));
  EXPECT_FALSE(EstimateNewcomer(c.snapshot(), c.now(), job));
}

}  // namespace
}  // namespace weft
