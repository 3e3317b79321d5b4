// The expected values are what Slurm 22.05.8 showed for the same configuration, tree and jobs.
#include "absl/strings/str_format.h"
#include "cli/slurm/sacctmgr/dump.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::seconds;

constexpr char kConfig[] = R"(SelectTypeParameters=CR_Core_Memory DefMemPerCPU=1024 GresTypes=gpu
AccountingStorageEnforce=associations,limits,qos PriorityType=priority/multifactor
PriorityWeightFairshare=10000 PriorityWeightQOS=100000 PriorityWeightAge=1000 PriorityWeightJobSize=5000
PriorityWeightPartition=2000 PriorityWeightAssoc=3000 PriorityWeightTRES=CPU=1000,Mem=2000,GRES/gpu=4000
PriorityDecayHalfLife=0 PriorityCalcPeriod=1
NodeName=mil Sockets=2 CoresPerSocket=64 RealMemory=1031000
NodeName=sky Sockets=2 CoresPerSocket=24 RealMemory=191900
NodeName=wes Sockets=2 CoresPerSocket=1 RealMemory=7980
NodeName=rom Sockets=2 CoresPerSocket=64 ThreadsPerCore=2 RealMemory=257500
NodeName=gpu1 Sockets=2 CoresPerSocket=8 RealMemory=386400 Gres=gpu:TeslaV100:2
NodeName=gpu2 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=257500 Gres=gpu:TeslaA100:2
NodeName=gpu3 Sockets=2 CoresPerSocket=24 ThreadsPerCore=2 RealMemory=515600 Gres=gpu:GeForceRTX3090:4
PartitionName=Def Nodes=mil Default=YES MaxTime=5-0
PartitionName=cp3 Nodes=sky,wes MaxTime=5-0 PriorityJobFactor=4
PartitionName=keira Nodes=rom MaxTime=5-0
PartitionName=gpu Nodes=gpu[1-3] MaxTime=2-0 TRESBillingWeights=CPU=1.0,Mem=0.25G,GRES/gpu=16.0,GRES/gpu:TeslaV100=2.5
)";

constexpr char kDump[] = R"(Cluster - 'manneback':Fairshare=1:QOS='normal'
Parent - 'root'
User - 'root':DefaultAccount='root':AdminLevel='Administrator':Fairshare=1
Account - 'big':Description='big':Organization='big':Fairshare=6:Priority=10:QOS='cp3,half,normal'
Account - 'idle':Description='idle':Organization='idle':Fairshare=0
Account - 'small':Description='small':Organization='small':Fairshare=3:GrpTRESMins=cpu=6000:MaxJobs=50
Parent - 'big'
User - 'nobody':Partition='gpu':DefaultAccount='big':Fairshare=1
Account - 'sub1':Description='sub1':Organization='big':Fairshare=2
Account - 'sub2':Description='sub2':Organization='big':Fairshare=2
Parent - 'sub1'
User - 'user1':DefaultAccount='small':Coordinator='big':Fairshare=1
User - 'user2':DefaultAccount='flat':AdminLevel='Operator':Fairshare=3:Priority=4
Parent - 'sub2'
User - 'daemon':DefaultAccount='sub2':Fairshare=2147483647
User - 'user2':DefaultAccount='flat':AdminLevel='Operator':Fairshare=3:Priority=4
Parent - 'idle'
User - 'bin':DefaultAccount='flat':Fairshare=1
User - 'sys':DefaultAccount='flat':Fairshare=1
Parent - 'small'
User - 'user1':DefaultAccount='small':Coordinator='big':Fairshare=1
Account - 'flat':Description='flat':Organization='small':Fairshare=2147483647
Parent - 'flat'
User - 'bin':DefaultAccount='flat':Fairshare=1
User - 'sys':DefaultAccount='flat':Fairshare=1
User - 'user2':DefaultAccount='flat':AdminLevel='Operator':Fairshare=3:Priority=4
)";

class SlurmFigures : public testing::Test {
 protected:
  void SetUp() override {
    const auto dump = ReadDump("dump", kDump);
    ASSERT_OK(dump);
    ASSERT_OK(c_.Do([&](Core& core) { return core.EditAccounts(Admin(), dump->edit); }));
    const std::vector<std::string> brief = {
        c_.Submit("-t5 -A sub1 -c30", User(1)), c_.Submit("-t5 -A sub1 -c10", User(2)),
        c_.Submit("-t5 -A flat -c7", User(2)), c_.Submit("-t5 -A small -c4", User(1)),
        c_.Submit("-t5 -A sub2 -p gpu -c2 --gres=gpu:TeslaV100:1 --mem=3000", User(2))};
    c_.Advance(seconds(3));
    for (const std::string& job : brief) c_.End(job);
    c_.Advance(seconds(4));
    ASSERT_OK(c_.Do([](Core& core) {
      return core.UpdateNodes(Admin(), {"mil", "drain", "keeps jobs waiting"});
    }));
    Caller root = Admin();
    root.owner.user = "root";
    for (const char* options :
         {"--exclusive -t60", "--exclusive -N2 -p cp3 -t60", "--exclusive -N3 -p gpu -t60"})
      c_.Submit(options, root);
    c_.Submit("-A sub1 -q cp3 -n8", User(1));
    c_.Submit("-A sub2 -q half -p gpu -N2 -n4 --gres=gpu:1 --mem=20G --nice=7", User(2));
    c_.Submit("-A flat -p Def,cp3 -c20", User(2));
    c_.Advance(seconds(53));
  }

  TestCluster c_{kConfig, "QOS=cp3 Priority=100\nQOS=half Priority=50\n"};
};

TEST_F(SlurmFigures, Sshare) {
  std::string table;
  for (const ShareView& view : c_.ListAccounts().associations) {
    if (view.depth == 0) continue;
    absl::StrAppendFormat(&table, "%s%s%s %f %d %f %f", view.entity.account,
                          view.entity.account.empty() ? "" : "/", view.entity.name,
                          view.normal_shares, static_cast<int>(view.used.billed), view.normal_usage,
                          view.effective_usage);
    if (view.entity.kind == EntityKind::kMember)
      absl::StrAppendFormat(&table, " share %f", view.fair_share);
    if (view.entity.Value("Fairshare") != "parent")
      absl::StrAppendFormat(&table, " level %f", view.level);
    table += "\n";
  }
  EXPECT_EQ(table, R"(root/root 0.100000 21359 0.989956 0.989956 share 0.250000 level 0.101015
big 0.600000 183 0.008514 0.008514 level 70.471481
big/nobody 0.200000 0 0.000000 0.000000 share 0.666667 level inf
sub1 0.400000 120 0.005562 0.653249 level 0.612324
sub1/user1 0.250000 90 0.004171 0.750000 share 0.333333 level 0.333333
sub1/user2 0.750000 30 0.001390 0.250000 share 0.416667 level 3.000000
sub2 0.400000 63 0.002952 0.346751 level 1.153565
sub2/daemon 0.400000 0 0.000000 0.000000 share 0.583333
sub2/user2 1.000000 63 0.002952 1.000000 share 0.500000 level 1.000000
idle 0.000000 0 0.000000 0.000000 level 0.000000
idle/bin 0.500000 0 0.000000 0.000000 share 0.166667 level inf
idle/sys 0.500000 0 0.000000 0.000000 share 0.166667 level inf
small 0.300000 33 0.001529 0.001529 level 196.142702
small/user1 0.166667 12 0.000556 0.363636 share 0.750000 level 0.458333
flat 0.300000 21 0.000973 0.636364
flat/bin 0.166667 0 0.000000 0.000000 share 1.000000 level inf
flat/sys 0.166667 0 0.000000 0.000000 share 1.000000 level inf
flat/user2 0.500000 21 0.000973 0.636364 share 0.833333 level 0.785714
)");
}

TEST_F(SlurmFigures, Sprio) {
  std::string table;
  for (const JobView& job :
       c_.List({.filter = {.states = {JobState::kPending}}, .priority_factors = true})) {
    for (const auto& [partition, priority, f] : job.priorities)
      absl::StrAppendFormat(&table, "%s %d %.7f %.7f %.7f %.7f %.7f\n", partition, priority,
                            f.association, f.fair_share, f.size, f.partition, f.qos);
  }
  EXPECT_EQ(table, R"(Def 3891 0.0000000 0.2500000 0.1763466 0.2500000 0.0000000
Def 107301 1.0000000 0.3333333 0.0779859 0.2500000 1.0000000
gpu 58517 0.4000000 0.5000000 0.1461358 0.2500000 0.5000000
Def 10668 0.4000000 0.8333333 0.0878220 0.2500000 0.0000000
cp3 12577 0.4000000 0.8333333 0.0878220 1.0000000 0.0000000
)");
}

TEST_F(SlurmFigures, Billing) {
  std::vector<double> billing;
  for (const JobView& view : c_.List()) {
    if (view.job.attempt)
      billing.push_back(ValueOf(TresOf(*view.job.attempt->allocation), kBillingTres));
  }
  EXPECT_THAT(billing, testing::ElementsAre(30, 10, 7, 4, 21, 50, 353));
}

}  // namespace
}  // namespace weft
