// An edit replaces the entries of the jobs that it affects. All other jobs keep the same objects.
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

class AffectedJobs : public testing::Test {
 protected:
  // Each of the two partitions has a job that fills it, and one that waits.
  AffectedJobs() {
    Submit("a_runs", "-p a -N2 -c4 -t60", 1);
    Submit("a_waits", "-p a -t60", 1);
    Submit("b_runs", "-p b -N2 -c4 -t60", 2);
    Submit("b_waits", "-p b -t60", 2);
  }

  void Submit(const std::string& name, const std::string& options, uint32_t uid) {
    labels_[name] = c_.Submit(absl::StrCat("-J ", name, " ", options), User(uid));
  }
  std::string Status(const std::string& name) { return c_.Status(labels_.at(name)); }

  // Returns the names of the jobs whose entries the edit replaces, or else the edit's error.
  std::string ReplacedBy(absl::FunctionRef<absl::Status()> edit) {
    const Snapshot before = c_.snapshot();
    if (const absl::Status status = edit(); !status.ok()) return MessageOf(status);
    const Snapshot after = c_.snapshot();
    std::vector<std::string> names;
    before.jobs.ForEach([&](const JobEntry& entry) {
      if (after.jobs.Find(entry.job.id.value()) != &entry) names.push_back(entry.job.spec->name);
    });
    return absl::StrJoin(names, " ");
  }

  // These make an edit, and return as ReplacedBy does.
  std::string Manage(const std::string& command) {
    return ReplacedBy([&] { return c_.Manage(command); });
  }
  std::string Reserve(const std::string& name, const std::string& settings, EditKind kind) {
    return ReplacedBy([&] { return c_.Reserve(name, settings, kind); });
  }
  std::string Lease(const LeaseEdit& edit) {
    return ReplacedBy(
        [&] { return c_.Do([&](Core& core) { return core.EditLease(Admin(), edit); }); });
  }
  std::string EditPartition(const PartitionEdit& edit) {
    return ReplacedBy(
        [&] { return c_.Do([&](Core& core) { return core.EditPartition(Admin(), edit); }); });
  }
  std::string Reconfigure(Text old_text, Text new_text) {
    EXPECT_THAT(config_, testing::HasSubstr(std::string(old_text)));
    config_ = absl::StrReplaceAll(config_, {{old_text, new_text}});
    return ReplacedBy([&] { return c_.Reconfigure(config_, accounts_).status(); });
  }

  std::string config_ =
      "AccountingStorageEnforce=limits,qos GresTypes=gpu KillWait=30 Licenses=lic:2\n"
      "NodeName=a[1-2] CPUs=4 Weight=1\nNodeName=b[1-2] CPUs=4 Gres=gpu:v100:1\n"
      "PartitionName=a Nodes=a[1-2] Default=YES\nPartitionName=b Nodes=b[1-2]\n";
  std::string accounts_ =
      "Account=x Users=user1 GrpTRES=cpu=100\nAccount=y Users=user2\nAccount=open Users=%guests\n";
  TestCluster c_{config_, accounts_};
  std::map<std::string, std::string> labels_;
};

TEST_F(AffectedJobs, AReservationAffectsOnlyTheJobsThatNameIt) {
  const std::string later = "StartTime=now+2hours Duration=60 ";
  EXPECT_EQ(Reserve("r1", later + "Users=user1 Nodes=a1", EditKind::kCreate), "");
  EXPECT_EQ(Reserve("r2", later + "Users=user1,user2 Nodes=b1", EditKind::kCreate), "");
  Submit("in_r1", "--reservation=r1 -t5", 1);
  Submit("user1_in_r2", "--reservation=r2 -p b -t5", 1);
  Submit("user2_in_r2", "--reservation=r2 -p b -t5", 2);

  EXPECT_EQ(Reserve("r1", "Nodes=a2", EditKind::kUpdate), "");
  EXPECT_EQ(c_.View(labels_["in_r1"]).expected_nodes, "a2");
  EXPECT_EQ(Reserve("r1", "", EditKind::kDelete), "in_r1");
  EXPECT_EQ(Status("in_r1"), "ReservationDeleted");
  EXPECT_EQ(Reserve("r2", "Users=user2", EditKind::kUpdate), "user1_in_r2");
  EXPECT_EQ(Reserve("r2", "StartTime=now+3hours", EditKind::kUpdate), "");
  EXPECT_EQ(c_.View(labels_["user2_in_r2"]).expected_start, c_.now() + std::chrono::hours(3));
}

TEST_F(AffectedJobs, AnAccountThatMovesOutOfAReservationsAccountLosesIt) {
  ASSERT_OK(c_.Manage("add account top"));
  ASSERT_OK(c_.Manage("add account sub parent=top"));
  ASSERT_OK(c_.Manage("add user user3 account=sub"));
  ASSERT_OK(c_.Reserve("r", "StartTime=now+2hours Duration=60 Accounts=top Nodes=a1"));
  Submit("inside", "--reservation=r -t5", 3);
  Submit("outside", "-t5", 3);
  EXPECT_EQ(Manage("modify account sub set Parent=root"), "inside");
  EXPECT_THAT(c_.Why(labels_["inside"]), testing::HasSubstr("r is not for user3 in account sub"));
}

TEST_F(AffectedJobs, ANodeLeaseAffectsOnlyTheWaitingJobsOfItsPartitions) {
  EXPECT_EQ(Lease({"b[1-2]", "user1"}), "b_waits");
  EXPECT_EQ(Status("b_waits"), "ReqNodeNotAvail, May be reserved for other job");
  EXPECT_EQ(Lease({"a1", "user2"}), "");
  EXPECT_EQ(c_.View(labels_["a_waits"]).expected_nodes, "a2");
  EXPECT_EQ(Lease({"b[1-2]", ""}), "b_waits");
  EXPECT_EQ(Status("b_waits"), "Resources");
}

TEST_F(AffectedJobs, AddingAndRemovingAccountsAndQosAffectsNoOtherJob) {
  EXPECT_EQ(Manage("add account first,second"), "");
  EXPECT_EQ(Manage("add qos early,late"), "");
  EXPECT_EQ(Manage("add user user3 account=first"), "");
  EXPECT_EQ(Manage("add user user4 account=second qos=late"), "");
  Submit("newest", "-q late -t5", 4);
  EXPECT_EQ(Manage("delete account first"), "");
  EXPECT_EQ(Manage("delete qos early"), "");
  EXPECT_EQ(Manage("modify account x set Fairshare=5"), "");
  EXPECT_THAT(Manage("delete account second"),
              testing::HasSubstr("job 5 of user4 has the account"));
}

TEST_F(AffectedJobs, AUsersFirstJobAffectsNoOther) {
  EXPECT_EQ(ReplacedBy([&] { return c_.TrySubmit("-t5", User(9, {"guests"})).status(); }), "");
  EXPECT_EQ(c_.Share("open/user9").entity.name, "user9");
}

TEST_F(AffectedJobs, ALimitAffectsOnlyTheJobsUnderIt) {
  EXPECT_EQ(Manage("modify account y set MaxJobs=1"), "b_runs b_waits");
  EXPECT_EQ(Status("b_waits"), "AssocMaxJobsLimit");
  EXPECT_EQ(Manage("modify account y set MaxJobs=1"), "");
  EXPECT_EQ(Manage("modify account y set Parent=x"), "b_runs b_waits");
  EXPECT_EQ(Manage("modify qos normal set MaxJobsPerUser=9"), "a_runs a_waits b_runs b_waits");
}

TEST_F(AffectedJobs, SettingsThatNoClassDependsOnAffectNoJob) {
  EXPECT_EQ(Reconfigure("KillWait=30", "KillWait=30"), "");
  EXPECT_EQ(Reconfigure("KillWait=30", "KillWait=5 MaxJobCount=99 PriorityDecayHalfLife=1-0"), "");
  EXPECT_EQ(Reconfigure("Default=YES", "Default=YES AllowGroups=staff Hidden=YES"), "");
  EXPECT_EQ(Reconfigure("Weight=1", "Weight=1 State=DRAIN Reason=repair"), "");
  EXPECT_EQ(c_.snapshot().cluster().settings.kill_wait, Duration(5));
}

TEST_F(AffectedJobs, APartitionEditAffectsOnlyJobsOnItsNodes) {
  EXPECT_EQ(EditPartition({EditKind::kUpdate, "b", {{"MaxTime", "30"}}}), "b_waits");
  EXPECT_EQ(Status("b_waits"), "PartitionTimeLimit");
  EXPECT_EQ(EditPartition({EditKind::kCreate, "c", {{"Nodes", "a1"}}}), "");
  // The cap is a new column in the node's resource plan, so the claims on that node change.
  EXPECT_EQ(EditPartition({EditKind::kUpdate, "c", {{"MaxCPUsPerNode", "2"}}}), "a_runs");
  EXPECT_EQ(EditPartition({EditKind::kDelete, "c"}), "a_runs");
  EXPECT_THAT(EditPartition({EditKind::kDelete, "b"}), testing::HasSubstr("strand 2 jobs (3, 4)"));
}

TEST_F(AffectedJobs, JobsFromBeforeAndAfterAnEditShareTheirPartitionsQueueAndCap) {
  EXPECT_EQ(Reconfigure("Default=YES", "Default=YES MaxCPUsPerNode=1"), "a_runs");
  Submit("second", "-p a -t60", 1);
  EXPECT_EQ(EditPartition({EditKind::kUpdate, "b", {{"MaxTime", "90"}}}), "");
  Submit("third", "-p a -t61", 1);
  EXPECT_EQ(Status("third"), "Priority");
  c_.End(labels_["a_runs"]);
  EXPECT_EQ(Status("second"), "RUNNING");
  EXPECT_EQ(Status("third"), "Resources");
}

TEST_F(AffectedJobs, AChangedNodeAffectsOnlyTheJobsOfItsPartitions) {
  Submit("wants_v100", "-p b --gres=gpu:v100:1 -t5", 2);
  // The new type comes before the old one in the list of nodes.
  EXPECT_EQ(Reconfigure("Weight=1", "Weight=1 Gres=gpu:a100:1"), "a_runs");
  c_.End(labels_["b_runs"]);
  EXPECT_EQ(Status("wants_v100"), "RUNNING");
}

TEST_F(AffectedJobs, ANodeThatComesOrGoesLeavesTheWaitingJobsAlone) {
  // The new node comes first in the list of nodes, so every index shifts.
  EXPECT_EQ(Reconfigure("NodeName=a[1-2]", "NodeName=a[0-2]"), "a_runs b_runs");
  EXPECT_EQ(Reconfigure("NodeName=a[0-2]", "NodeName=a[1-2]"), "a_runs b_runs");
  c_.End(labels_["b_runs"]);
  EXPECT_EQ(c_.Nodes(labels_["b_waits"]), "b1");
}

TEST_F(AffectedJobs, FewerLicencesAffectOnlyTheJobsThatNeedMore) {
  Submit("one", "-L lic:1 -t5", 1);
  Submit("two", "-L lic:2 -t5", 1);
  EXPECT_EQ(Reconfigure("lic:2", "lic:1"), "two");
  EXPECT_EQ(Status("two"), "BadConstraints");
}

TEST_F(AffectedJobs, AReclassifiedJobKeepsItsClaimOnThoseThatItPreempts) {
  ASSERT_EQ(Reconfigure("KillWait=30", "PreemptType=preempt/qos PreemptMode=CANCEL"), "");
  ASSERT_OK(c_.Manage("modify qos normal set GraceTime=600"));
  ASSERT_OK(c_.Manage("add qos high Preempt=normal"));
  ASSERT_OK(c_.Manage("modify account y set QOS=normal,high"));
  Submit("preempts", "-p a -q high -N2 -c4 -t5", 2);
  const auto has_victims = [&] {
    return c_.snapshot().plan->starts.at(c_.View(labels_["preempts"]).job.id).rank.has_victims();
  };
  ASSERT_TRUE(has_victims());
  EXPECT_EQ(Manage("modify qos high set MaxJobsPerUser=9"), "preempts");
  EXPECT_TRUE(has_victims());
}

}  // namespace
}  // namespace weft
