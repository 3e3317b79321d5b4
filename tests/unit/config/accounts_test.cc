#include "cli/slurm/sacctmgr/dump.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using testing::HasSubstr;

constexpr char kConfig[] =
    "AccountingStorageEnforce=all\nNodeName=n CPUs=4\nPartitionName=p Nodes=n Default=YES\n";

std::string AccountsReport(const std::string& accounts) {
  return LoadFiles({{"slurm.conf", kConfig}, {"accounts.conf", accounts}})
      .diagnostics.ToString(Severity::kWarning);
}

TEST(AccountsFile, ReadsAlikeHoweverItWasSaved) {
  const auto read = [](const std::string& text) {
    return ClusterFrom(kConfig, text).accounts.entities;
  };
  EXPECT_EQ(read("\xEF\xBB\xBFqos=Long\tmaxwall=1-0 flags=denyonlimit\r\nACCOUNT = Lab grpcpus=4 "
                 "qos=LONG users=ann # ours\r\n"),
            read("QOS=long MaxWallDurationPerJob=1440 Flags=DenyOnLimit\nAccount=lab GrpTRES=cpu=4 "
                 "QOS=long Users=ann\n"));
}

TEST(AccountsFile, EachFaultHasItsLine) {
  for (const auto& [text, phrase] : std::vector<std::pair<std::string, std::string>>{
           {"Acount=a", "1: error: a line of accounts.conf begins with"},
           {"Account=a MaxJbs=1",
            "1: error: MaxJbs: no such key for an account; did you mean MaxJobs?"},
           {"Account=a GrpTRES=gpu=1", "did you mean gres/gpu?"},
           {"QOS=q Classification=a", "1: error: Classification is not supported"},
           {"Account=a MaxJobs=1\nAccount=a MaxJobs=2",
            "2: error: MaxJobs of account a is already set at accounts.conf:1"},
           {"\nUser=ann MaxJobs=1", "2: error: the line needs an Account="},
           {"\nUser=ann Account=none", "2: error: user ann in none: the account"},
           {"Account=a Parent=b\nAccount=b Parent=a", "its parents form a loop"},
           {"QOS=a Preempt=b\nQOS=b Preempt=a", "is part of a loop"},
           {"QOS=q\nAccount=a DefaultQOS=q",
            "2: error: account a: DefaultQOS=q is not among its QOS"},
           {"Account=a\nGroup=g Account=a AdminLevel=Operator",
            "2: error: AdminLevel can be set only for a single user"}})
    EXPECT_THAT(AccountsReport(text), HasSubstr(phrase));
}

TEST(Sacctmgr, AListOfQosIsInheritedAddedToOrReplaced) {
  TestCluster c(kConfig, "QOS=a,b\n");
  const auto after = [&c](const std::string& sentence) {
    EXPECT_OK(c.Manage(sentence));
    return std::string(c.Share("lab/ann").entity.Value("QOS"));
  };
  ASSERT_OK(c.Manage("add account lab"));
  EXPECT_EQ(after("add user ann account=lab qos+=a"), "a,normal");
  EXPECT_EQ(after("modify account lab set qos=b"), "a,b");
  EXPECT_EQ(after("modify user ann set qos-=b"), "a");
  EXPECT_EQ(after("modify user ann set qos=normal,b"), "b,normal");
  EXPECT_EQ(after("modify user ann set qos=-1"), "b");
  ASSERT_OK(c.Manage("add qos c"));
  EXPECT_EQ(after("modify account lab set qos+=c"), "b,c");
  EXPECT_EQ(after("delete qos c"), "b");
}

TEST(Sacctmgr, AnAccountMayBeDeletedTogetherWithItsSubAccounts) {
  TestCluster c(kConfig);
  ASSERT_OK(c.Manage("add account a"));
  ASSERT_OK(c.Manage("add account b Parent=a"));
  ASSERT_OK(c.Manage("add account c Parent=b"));
  EXPECT_FAILS(c.Manage("delete account a,b"), "b still has the sub-account c");
  ASSERT_OK(c.Manage("delete account a,b,c"));
  EXPECT_FAILS(c.Manage("delete account a"), "Nothing deleted");
}

TEST(Sacctmgr, AnEditThatFailsChangesNothing) {
  TestCluster c(kConfig, "Account=file MaxJobs=1\n");
  ASSERT_OK(c.Manage("add account a"));
  EXPECT_FAILS(c.Manage("modify account a,file set MaxJobs=2"),
               "MaxJobs of account file is declared at accounts.conf:1");
  EXPECT_FAILS(c.Manage("modify account a set Parent=a"), "loop");
  EXPECT_FAILS(c.Manage("delete account a,root"), "cannot be removed");
  EXPECT_FAILS(c.Manage("delete account where descriptoin=a"), "Unknown condition");
  EXPECT_FAILS(c.Manage("delete user"), "Need a name");
  EXPECT_EQ(c.Share("a").entity.Value("MaxJobs"), "");
}

TEST(Sacctmgr, TheFileTakesOverWhatItComesToDeclareButMayNotRemoveWhatIsNeeded) {
  TestCluster c(kConfig, "Account=lab\n");
  ASSERT_OK(c.Manage("modify account lab set MaxJobs=3"));
  ASSERT_OK(c.Manage("add account sub parent=lab"));
  EXPECT_THAT(*c.Reconfigure(kConfig, "Account=lab MaxJobs=5\n"),
              HasSubstr("accounts.conf:1 replaces what sacctmgr set for account lab: MaxJobs=3"));
  EXPECT_EQ(c.Share("sub").entity.Value("MaxJobs"), "5");
  EXPECT_FAILS(c.Reconfigure(kConfig, ""), "account sub: the account");
  ASSERT_OK(c.Reconfigure(kConfig, "Account=lab\n"));
  EXPECT_EQ(c.Share("sub").entity.Value("MaxJobs"), "");
}

TEST(Sacctmgr, AMemberWhomTheFileDropsIsGoneWhateverWasSetForThem) {
  TestCluster c(kConfig, "Account=lab,other Users=user1\n");
  ASSERT_OK(c.Manage("modify user user1 where account=lab set MaxJobs=3"));
  ASSERT_OK(c.Manage("modify user user1 set DefaultAccount=lab", User(1)));
  EXPECT_FAILS(c.Manage("modify user user1 set DefaultAccount=root", User(1)),
               "is not one of their accounts");
  EXPECT_THAT(
      c.Reconfigure(kConfig, "Account=lab\nAccount=other Users=user1\n").value(),
      HasSubstr("the settings made with sacctmgr are removed along with the user user1 in lab"));
  EXPECT_FAILS(c.TrySubmit("-A lab", User(1)), "Invalid account");
  EXPECT_EQ(c.View(c.Submit("", User(1))).job.spec->account, "other");
}

TEST(Sacctmgr, ADumpCarriesAnyText) {
  TestCluster from(kConfig,
                   "QOS=q MaxWall=90 GraceTime=61\nAccount=a Description=\"it's: a, b=c\" Groups=g "
                   "QOS=+q\nUser=ann Account=a Partition=p MaxTRES=gres/gpu:x=1\n");
  const std::string dump = WriteDump(from.ListAccounts());
  TestCluster to(kConfig);
  ASSERT_OK(
      to.Do([&](Core& core) { return core.EditAccounts(Admin(), ReadDump("f", dump)->edit); }));
  EXPECT_EQ(WriteDump(to.ListAccounts()), dump);
  EXPECT_THAT(dump, HasSubstr("'it''s: a, b=c'"));
}

}  // namespace
}  // namespace weft
