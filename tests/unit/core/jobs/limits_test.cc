#include <set>

#include "config/account_keys.h"
#include "policy/limit_reasons.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::minutes;

std::string Config(const std::string& more = "", const std::string& partition = "") {
  return "AccountingStorageEnforce=limits,qos PriorityDecayHalfLife=0 GresTypes=gpu " + more +
         "\nNodeName=n1 CPUs=8 RealMemory=8000 Gres=gpu:fast:2\nNodeName=n2 CPUs=8 RealMemory=8000 "
         "Gres=gpu:slow:2\nPartitionName=p Nodes=ALL Default=YES " +
         partition + "\n";
}

// How many of six jobs of user1's run, and why the next does not.
std::string BatchResult(const std::string& accounts, const std::string& options = "",
                        const std::string& partition = "") {
  TestCluster c(Config("", partition), accounts + "\nAccount=lab Users=user1\n");
  for (int started = 0; started < 6; ++started) {
    const auto job = c.TrySubmit("-t10 " + options, User(1));
    if (!job.ok())
      return absl::StrCat(started, " refused ",
                          job.status().message().substr(job.status().message().rfind(' ') + 1));
    if (c.Status(*job) != "RUNNING") return absl::StrCat(started, " ", c.Status(*job));
  }
  return "all";
}

TEST(Limits, EachHasItsReason) {
  EXPECT_EQ(BatchResult("Account=lab MaxJobs=2"), "2 AssocMaxJobsLimit");
  EXPECT_EQ(BatchResult("Account=lab MaxSubmitJobs=2"), "2 refused [AssocMaxSubmitJobLimit]");
  EXPECT_EQ(BatchResult("Account=root GrpSubmitJobs=3"), "3 refused [AssocGrpSubmitJobsLimit]");
  EXPECT_EQ(BatchResult("Account=lab GrpTRES=mem=2500", "--mem=1000"), "2 AssocGrpMemLimit");
  EXPECT_EQ(BatchResult("Account=lab GrpTRES=node=1", "-n3 -N1"), "2 AssocGrpNodeLimit");
  EXPECT_EQ(BatchResult("Account=lab GrpTRESRunMins=cpu=45", "-n2"),
            "2 AssocGrpCPURunMinutesLimit");
  EXPECT_EQ(BatchResult("Account=lab MaxTRESMins=cpu=19", "-n2"),
            "0 AssocMaxCpuMinutesPerJobLimit");
  EXPECT_EQ(BatchResult("Account=lab MaxWall=9"), "0 AssocMaxWallDurationPerJobLimit");
  EXPECT_EQ(BatchResult("QOS=normal MaxJobsPA=1"), "1 MaxJobsPerAccount");
  EXPECT_EQ(BatchResult("QOS=normal MaxTRESPA=billing=5", "-n2"), "2 MaxBillingPerAccount");
  EXPECT_EQ(BatchResult("QOS=normal GrpTRES=gres/gpu=3", "--gpus=1"), "3 QOSGrpGRES");
  EXPECT_EQ(BatchResult("QOS=normal MaxTRESPerNode=cpu=2", "-c3"), "0 QOSMaxCpuPerNode");
  EXPECT_EQ(BatchResult("QOS=normal MinTRES=cpu=2 Flags=DenyOnLimit"),
            "0 refused [QOSMinCpuNotSatisfied]");
}

TEST(Limits, TheFirstLevelThatSetsOneWinsEvenIfItIsLooser) {
  const std::string levels = "QOS=part MaxJobsPU=4\nAccount=root MaxJobs=1\n";
  EXPECT_EQ(BatchResult(levels), "1 AssocMaxJobsLimit");
  EXPECT_EQ(BatchResult(levels + "User=user1 Account=lab MaxJobs=2"), "2 AssocMaxJobsLimit");
  EXPECT_EQ(BatchResult(levels + "QOS=normal MaxJobsPU=3"), "3 QOSMaxJobsPerUserLimit");
  EXPECT_EQ(BatchResult(levels + "QOS=normal MaxJobsPU=3", "", "QOS=part"),
            "4 QOSMaxJobsPerUserLimit");
  EXPECT_EQ(BatchResult(levels + "QOS=normal MaxJobsPU=3 Flags=OverPartQOS", "", "QOS=part"),
            "3 QOSMaxJobsPerUserLimit");
  EXPECT_EQ(BatchResult("Account=lab GrpJobs=1\nQOS=normal GrpJobs=5"), "5 QOSGrpJobsLimit");
}

TEST(Limits, AGroupsBindsAtEveryAncestor) {
  EXPECT_EQ(BatchResult("Account=root GrpJobs=2\nAccount=lab GrpJobs=4"), "2 AssocGrpJobsLimit");
}

TEST(Limits, CountWhatAJobGetsAndNotOnlyWhatItAsksFor) {
  EXPECT_EQ(BatchResult("QOS=normal MaxTRES=cpu=4", "--exclusive"), "0 QOSMaxCpuPerJobLimit");
  EXPECT_EQ(BatchResult("QOS=normal MaxTRESPU=gres/gpu:fast=1", "--gres=gpu:1"), "3 Resources");
  EXPECT_EQ(BatchResult("QOS=normal MaxTRESPU=gres/gpu:fast=1,gres/gpu:slow=1", "--gres=gpu:1"),
            "2 QOSMaxGRESPerUser");
}

TEST(Limits, APartitionAdmitsAnAccountWithThoseBelowIt) {
  EXPECT_EQ(BatchResult("Account=uni\nAccount=lab Parent=uni", "", "AllowAccounts=uni"), "all");
  EXPECT_EQ(BatchResult("Account=uni\nAccount=lab Parent=uni", "", "DenyAccounts=UNI"),
            "0 AccountNotAllowed");
  EXPECT_EQ(BatchResult("", "", "DenyQos=normal"), "0 QOSNotAllowed");
  EXPECT_EQ(BatchResult("", "", "QOS=missing"), "0 InvalidQOS");
}

TEST(Limits, GiveAJobWithoutATimeLimitOneThatFits) {
  TestCluster c(Config("", "MaxTime=100"),
                "Account=lab Users=ALL MaxWall=50 MaxTRESMins=cpu=120\n");
  EXPECT_EQ(c.View(c.Submit()).job.time_limit, minutes(50));
  EXPECT_EQ(c.View(c.Submit("-n4")).job.time_limit, minutes(30));
}

TEST(Limits, AGroupThatRunsOutOfMinutesLosesItsJobs) {
  TestCluster c(Config(), "Account=lab Users=ALL GrpTRESMins=cpu=40\n");
  const std::string job = c.Submit("-n4 -t60");
  c.Advance(minutes(9));
  EXPECT_EQ(c.Status(job), "RUNNING");
  c.Advance(minutes(1));
  c.End(job, {.stopped = true});
  EXPECT_EQ(c.Status(job), "TIMEOUT");
  EXPECT_EQ(c.Status(c.Submit()), "AssocGrpCPUMinutesLimit");
}

TEST(Limits, UnderSafeAJobStartsOnlyIfItsGroupHasTheMinutesForAllOfIt) {
  TestCluster c(Config("AccountingStorageEnforce=safe"),
                "Account=lab Users=ALL GrpTRESMins=cpu=40\n");
  c.Advance(minutes(2));
  const std::string first = c.Submit("-t30");
  EXPECT_EQ(c.Status(c.Submit("-t10")), "RUNNING");
  const std::string third = c.Submit("-t20");
  c.Advance(minutes(6));
  EXPECT_EQ(c.Status(third), "AssocGrpCPUMinutesLimit");
  c.End(first);
  EXPECT_EQ(c.Status(third), "RUNNING");
}

TEST(Limits, ALargeJobIsPassedBySmallOnesOnlyForSoLong) {
  TestCluster c(Config("SchedulerParameters=limit_patience=30"),
                "Account=lab Users=ALL GrpTRES=cpu=4\n");
  const std::string first = c.Submit();
  const std::string large = c.Submit("-n4");
  const std::string second = c.Submit();
  EXPECT_EQ(c.Status(second), "RUNNING");
  c.Advance(minutes(30));
  EXPECT_EQ(c.Status(c.Submit()), "AssocGrpCpuLimit");
  c.End(first);
  c.End(second);
  EXPECT_EQ(c.Running(), large);
}

TEST(Limits, CannotBeDodgedByChangingAJob) {
  TestCluster c(Config(),
                "QOS=few MaxSubmitJobsPU=1\nQOS=closed\nAccount=lab Users=ALL "
                "QOS=normal,few\nAccount=other\n");
  c.Submit("-H -q few");
  const std::string job = c.Submit("-H");
  EXPECT_THAT(c.Update(job, "QOS=few", User(1000)),
              testing::HasSubstr("QOSMaxSubmitJobPerUserLimit"));
  EXPECT_THAT(c.Update(job, "QOS=closed", User(1000)),
              testing::HasSubstr("Invalid qos specification"));
  EXPECT_THAT(c.Update(job, "Account=other", User(1000)), testing::HasSubstr("Invalid account"));
  EXPECT_EQ(c.View(job).job.spec->Qos(), "normal");
}

TEST(Membership, FollowsTheGroupsThatAUserIsInWhenTheySubmit) {
  TestCluster c(Config(),
                "Account=guests Users=ALL\nAccount=lab\nGroup=physics Account=lab MaxJobs=1\n");
  EXPECT_EQ(c.View(c.Submit("", User(1))).job.spec->account, "guests");
  EXPECT_EQ(c.View(c.Submit("", User(2, {"physics"}))).job.spec->account, "lab");
  c.Restart();
  c.Attach();
  EXPECT_EQ(c.Status(c.Submit("", User(2, {"physics"}))), "AssocMaxJobsLimit");
  EXPECT_FAILS(c.TrySubmit("-A lab", User(2)),
               "lab is for the group physics, and user2 is no longer in it");
  EXPECT_EQ(c.View(c.Submit("", User(2))).job.spec->account, "guests");
  EXPECT_EQ(c.Status(c.Submit("-A lab", User(1, {"physics"}))), "RUNNING");
}

TEST(Limits, NoTwoShareAReason) {
  for (const EntityKind kind : {EntityKind::kAccount, EntityKind::kQos}) {
    std::set<std::string> reasons;
    for (const AccountKey& key : AccountKeys()) {
      if (!key.limit || !key.IsFor(kind) || !key.only_tres.empty()) continue;
      if (key.limit->second == Measure::kAccruing) continue;  // No job waits for these.
      const Limit limit{key.limit->first, key.limit->second, key.name(),
                        key.type == ValueType::kTres ? "cpu" : ""};
      EXPECT_TRUE(reasons.insert(LimitReason(limit, kind == EntityKind::kQos)).second)
          << key.name();
    }
  }
}

}  // namespace
}  // namespace weft
