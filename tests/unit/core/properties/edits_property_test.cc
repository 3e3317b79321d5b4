// An edit updates only what it affects, while a restart computes everything from the store. The two
// must agree. So two clusters get the same random events, and one of them restarts after each.
#include <rapidcheck.h>

#include <functional>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {
namespace random_edits {

using absl::StrAppend;
using absl::StrCat;
using Texts = std::vector<std::string>;

constexpr uint32_t kUsers = 5;

size_t Below(size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, limit));
}
std::string OneOf(const Texts& choices) { return choices[Below(choices.size())]; }

// Names stand in for indexes below, because a restart numbers associations and QOS afresh.

std::string AssociationName(const AccountTree& tree, HolderIndex index) {
  if (index == kNoHolder) return "-";
  const Association& each = tree.associations.at(index);
  return StrCat(each.account, "/", each.user, "/", each.partition);
}

std::string QosName(const AccountTree& tree, HolderIndex index) {
  return index == kNoHolder ? "-" : tree.qos.at(index).name;
}

std::string CounterName(const AccountTree& tree, const CounterKey& key) {
  return StrCat(
      key.of_qos ? QosName(tree, key.holder) : AssociationName(tree, key.holder), ":",
      static_cast<int>(key.scope), ":",
      key.scope == Scope::kAccount ? AssociationName(tree, key.subject) : StrCat(key.subject));
}

std::string ObstacleText(const auto& obstacle) {
  return obstacle ? StrCat(obstacle->reason, " (", obstacle->Message(), ")") : "no obstacle";
}

std::string LimitsText(const AccountTree& tree, const EffectiveLimits& effective) {
  std::string text = absl::StrFormat(
      "%s qos %s,%s %s factors %g,%g,%g tier %d preemption %d,%d,%d flags %d,%d",
      AssociationName(tree, effective.association), QosName(tree, effective.qos),
      QosName(tree, effective.partition_qos), ObstacleText(effective.obstacle),
      effective.usage_factor, effective.association_factor, effective.qos_factor, effective.tier,
      static_cast<int>(effective.preemptibility.mode), effective.preemptibility.depth,
      effective.may_preempt, effective.no_reserve, effective.requires_reservation);
  for (const HolderIndex victim : effective.preempts)
    StrAppend(&text, " preempts ", QosName(tree, victim));
  for (const auto& [limit, counter, reason, holder, user, group] : effective.limits)
    StrAppend(&text, " ", reason, "=", limit.value, "@", CounterName(tree, counter));
  for (const CounterKey& key : effective.counters)
    StrAppend(&text, " counts in ", CounterName(tree, key));
  for (const auto& [counter, jobs, rule] : effective.accrue_limits)
    StrAppend(&text, " ", rule, "=", jobs, "@", CounterName(tree, counter));
  return text;
}

std::string ChoiceText(const AccountTree& tree, const PartitionChoice& choice) {
  const PartitionFit& fit = *choice.fit;
  std::string text =
      absl::StrFormat("%s; %s; ranked %g as %s; size %g partition %g; %s",
                      ObstacleText(choice.obstacle), LimitsText(tree, *choice.effective),
                      choice.ranking.weighted, AssociationName(tree, choice.ranking.association),
                      fit.factors.size, fit.factors.partition, FormatTresCounts(fit.load.tres));
  if (choice.shape == nullptr) return text;
  const Shape& shape = *choice.shape;
  StrAppend(&text, "; ", shape.partition->name, " for ", shape.demand.time_limit.count(),
            " s in reservation ", shape.reservation_id, " shares ", shape.demand.shares_cores,
            " for user ", shape.user.value_or(Uid()).value(), " least loaded ",
            shape.demand.least_loaded);
  for (const NodePool& pool : shape.eligible->pools)
    StrAppend(&text, " on ", absl::StrJoin(pool.nodes, ","), "/",
              absl::StrJoin(pool.tier_ends, ","));
  return text;
}

void DescribeJobs(TestCluster& cluster, Texts& facts) {
  const Snapshot live = cluster.snapshot();
  for (const JobView& view : cluster.List({})) {
    const std::string job = StrCat("job ", view.job.Label(), ": ");
    const JobEntry* entry = live.jobs.Find(view.job.id.value());
    if (entry == nullptr) continue;
    facts.push_back(StrCat(job, StateName(view.job.state), " ", view.reason, " priority ",
                           view.priority, " wakes ", UnixSeconds(entry->wake), " accrues since ",
                           UnixSeconds(view.job.accrue_time), " in ",
                           view.job.request->reservation));
    if (entry->charge) {
      facts.push_back(StrCat(job, view.job.attempt->allocation->HostList(), " ",
                             LimitsText(*live.accounts, *entry->charge->effective)));
      continue;
    }
    facts.push_back(job + absl::StrJoin(live.ClassOf(*entry)->warnings, "; "));
    for (const PartitionChoice& choice : live.ClassOf(*entry)->choices)
      facts.push_back(job + ChoiceText(*live.accounts, choice));
  }
  for (const auto& [id, planned] : live.plan->starts)
    facts.push_back(StrCat("job ", id.value(), " is planned for ", UnixSeconds(planned.start),
                           " on ", live.cluster().HostList(planned.Nodes())));
}

// Reads a counter by testing limits that it is sure to exceed.
std::string CounterText(const LimitCounters& counters, const CounterKey& key, const Snapshot& live,
                        Time now) {
  const Load load{.tres = {{"cpu", 1}}, .nodes = {UINT32_MAX}, .length = Duration(1)};
  const auto used = [&](Measure measure, const std::string& tres) {
    const EffectiveLimits probe{.limits = {{{Scope::kGroup, measure, "", tres, -1}, key}}};
    const std::optional<Breach> breach =
        measure == Measure::kSubmitted ? counters.CheckSubmission(probe, 1)
                                       : counters.CheckStart(probe, load, *live.usage, false, now);
    return breach ? breach->used : -1;
  };
  return absl::StrFormat("%g submitted, %g started, %g CPUs, %g nodes, %.2f CPU minutes to run",
                         used(Measure::kSubmitted, ""), used(Measure::kJobs, ""),
                         used(Measure::kTres, "cpu"), used(Measure::kTres, "node"),
                         used(Measure::kTresRunMinutes, "cpu"));
}

// Covers each counter that a job counts in, and the counter of each association and QOS.
void DescribeCounters(TestCluster& cluster, Texts& facts) {
  const Snapshot live = cluster.snapshot();
  const AccountTree& tree = *live.accounts;
  std::map<std::string, CounterKey> keys;
  const auto add = [&](const CounterKey& key) { keys[CounterName(tree, key)] = key; };
  live.jobs.ForEach([&](const JobEntry& entry) {
    std::ranges::for_each(
        entry.charge ? entry.charge->effective->counters : live.ClassOf(entry)->counters, add);
  });
  for (const HolderIndex index : tree.InOrder()) add({Scope::kGroup, false, index});
  for (const Qos& qos : tree.qos) {
    if (!qos.name.empty()) add({Scope::kGroup, true, tree.FindQos(qos.name)});
  }
  const LimitCounters counters = cluster.Do([](Core& core) { return core.limit_counters(); });
  for (const auto& [name, key] : keys)
    facts.push_back(StrCat(name, ": ", CounterText(counters, key, live, cluster.now())));
}

Texts DescribeCluster(TestCluster& cluster) {
  Texts facts;
  DescribeJobs(cluster, facts);
  DescribeCounters(cluster, facts);
  return facts;
}

// A configuration in which a few values can each be drawn again.
class Site {
 public:
  Site() {
    for (const auto& [name, choices] : variants_) values_[name] = OneOf(choices);
  }

  // Returns what it has set, which may be the value that was there before.
  std::string Vary() {
    const auto& [name, choices] =
        *std::next(variants_.begin(), static_cast<int64_t>(Below(variants_.size())));
    return StrCat(name, " to '", values_[name] = OneOf(choices), "'");
  }

  // PreemptExemptTime keeps jobs from being preempted. A restart forgets that a job has had
  // victims once they are gone, so it would differ for a reason that is no edit's.
  std::string Config() const {
    return absl::StrFormat(
        "AccountingStorageEnforce=limits,qos GresTypes=gpu PreemptType=preempt/qos "
        "PreemptMode=REQUEUE PreemptExemptTime=30-0 Licenses=%s %s %s\n"
        "NodeName=a[1-2] RealMemory=1000 %s\nNodeName=b1 CPUs=4 RealMemory=1000 %s\n"
        "NodeName=b2 CPUs=4 RealMemory=1000 Gres=%s\n%s\n"
        "PartitionName=pa Nodes=a[1-2] Default=YES MaxTime=120\nPartitionName=pb Nodes=b[1-2] %s\n"
        "PartitionName=both Nodes=a2,b1 %s\n",
        values_.at("licences"), values_.at("priority"), values_.at("settings"), values_.at("a"),
        values_.at("b1"), values_.at("b2"), values_.at("extra node"), values_.at("pb"),
        values_.at("both"));
  }

  std::string Accounts() const {
    return StrCat(
        "QOS=normal MaxSubmitJobsPerAccount=99\nQOS=low\nAccount=root QOS=normal,low\n"
        "Account=open Users=ALL ",
        values_.at("open"), "\nAccount=x Users=user1,user2\nAccount=y Users=user3\n");
  }

 private:
  std::map<std::string, Texts> variants_ = {
      {"licences", {"lic:2", "lic:1", "lic:3", "other:1,lic:2"}},
      {"priority",
       {"",
        "PriorityWeightJobSize=1000 PriorityWeightPartition=500 PriorityWeightQOS=2000 "
        "PriorityWeightAssoc=300"}},
      {"settings", {"", "KillWait=5", "OverTimeLimit=5", "DefMemPerCPU=100", "ResvOverRun=5"}},
      {"a", {"CPUs=4", "CPUs=6", "CPUs=4 Features=fast", "CPUs=6 CoreSpecCount=1"}},
      {"b1", {"", "Features=fast", "Features=big", "Weight=5", "Gres=gpu:k80:1"}},
      {"b2", {"gpu:a100:2", "gpu:v100:2", "gpu:v100:1,gpu:a100:1"}},
      {"extra node", {"", "NodeName=a3"}},
      {"pb",
       {"", "MaxTime=20", "OverTimeLimit=9", "PriorityJobFactor=5", "QOS=low",
        "AllowAccounts=x,open"}},
      {"both",
       {"", "MaxCPUsPerNode=2", "OverSubscribe=FORCE:2", "PriorityTier=2", "ExclusiveUser=YES",
        "LLN=YES"}},
      {"open", {"", "GrpTRES=cpu=6", "MaxJobs=1", "Parent=x"}}};
  std::map<std::string, std::string> values_;
};

struct Action {
  std::string text;
  std::function<absl::Status(TestCluster&)> apply;
};

std::string AnyUser() { return StrCat("user", 1 + Below(kUsers)); }
std::string AnyAccount() { return OneOf({"x", "y", "u", "v"}); }
std::string AnyNode() { return OneOf({"a1", "a2", "b1", "b2"}); }

// As a restart does. Otherwise a job may keep the nodes that an earlier pass planned for it.
void PlanAfresh(TestCluster& c) { c.Attach(); }

Action Submission() {
  const std::string options = absl::StrJoin(
      {StrCat("-t", 10 + Below(50)), OneOf({"", "", "-p pb", "-p both", "-p pa,pb", "-p more"}),
       OneOf({"", "-c2", "-c4", "-c4", "-N2 -c3", "-a1-3 -c2", "-H", "-L lic:2", "-C fast|big",
              "--gres=gpu:a100:1", "--gres=gpu:1"}),
       OneOf({"", "", "", "", "-q low", "-q extra", "-A open", "-A " + AnyAccount(),
              "--reservation=r1", "--reservation=r2", "--reservation=r1,r2"})},
      " ");
  const auto uid = static_cast<uint32_t>(1 + Below(kUsers));
  return {StrCat("sbatch ", options, " as user", uid), [=](TestCluster& c) {
            const absl::Status status = c.TrySubmit(options, User(uid)).status();
            PlanAfresh(c);
            return status;
          }};
}

Action Ending(TestCluster& cluster) {
  const Texts running = absl::StrSplit(cluster.Running(), ' ', absl::SkipEmpty());
  if (running.empty()) return Submission();
  const std::string job = OneOf(running);
  return {"end " + job, [=](TestCluster& c) {
            c.End(job);
            PlanAfresh(c);
            return absl::OkStatus();
          }};
}

Action Waiting() {
  const Duration span = std::chrono::minutes(1 + Below(20));
  return {StrCat("wait ", span.count()), [=](TestCluster& c) {
            c.Advance(span);
            PlanAfresh(c);
            return absl::OkStatus();
          }};
}

Action AccountsEdit() {
  const std::string limit = OneOf({"MaxJobs=1", "MaxJobs=-1", "GrpTRES=cpu=4", "GrpTRES=node=2",
                                   "GrpSubmitJobs=50", "MaxWall=30", "Priority=7", "Fairshare=3",
                                   "MaxJobsAccrue=1", "GrpJobsAccrue=2", "GrpJobsAccrue=-1"});
  const std::string command = OneOf({
      StrCat("add account ", OneOf({"u", "v"}), " parent=", OneOf({"root", "x", "u"})),
      StrCat("add user ", AnyUser(), " account=", AnyAccount(), OneOf({"", " partition=pb"})),
      StrCat("delete account ", OneOf({"u", "v"})),
      StrCat("delete user ", AnyUser(), " account=", AnyAccount()),
      StrCat("modify account ", AnyAccount(), " set Parent=", AnyAccount()),
      StrCat("modify account ", AnyAccount(), " set ", limit),
      StrCat("modify user ", AnyUser(), " set ", limit),
      StrCat("modify account ", AnyAccount(), " set QOS=", OneOf({"normal", "normal,low,extra"})),
      StrCat(OneOf({"add", "add", "delete"}), " qos ", OneOf({"extra", "spare"})),
      StrCat(
          "modify qos ", OneOf({"normal", "low", "extra"}), " set ",
          OneOf({"Priority=10", "Priority=3", "MaxJobsPerUser=1", "GrpTRES=cpu=5", "UsageFactor=2",
                 "Preempt=low", "Preempt=spare", "Flags=NoReserve", "Flags=Relative",
                 "GrpTRES=cpu=50", "LimitFactor=2", "MaxJobsAccruePerUser=2"})),
  });
  return {"sacctmgr " + command, [=](TestCluster& c) { return c.Manage(command); }};
}

Action ReservationsEdit(TestCluster& cluster) {
  const std::string name = OneOf({"r1", "r2"});
  EditKind kind = EditKind::kCreate;
  std::string settings =
      StrCat(OneOf({"StartTime=now", "StartTime=now+30minutes"}), " Duration=40 Nodes=", AnyNode(),
             ",", AnyNode(), " Accounts=", OneOf({"root", "x"}), " Flags=IGNORE_JOBS,",
             OneOf({"OVERLAP", "MAINT", "HOURLY", "MAGNETIC", "FLEX", "MAGNETIC,FLEX",
                    "NO_HOLD_JOBS_AFTER", "TIME_FLOAT", "ANY_NODES Licenses=lic:1"}));
  if (FindReservation(*cluster.snapshot().reservations, name) != nullptr) {
    settings = OneOf({"", "Nodes=" + AnyNode(), "Accounts=" + AnyAccount(), "Users=" + AnyUser(),
                      "Duration=55", "Flags+=MAGNETIC", "Flags-=MAGNETIC,FLEX", "Licenses=lic:2",
                      "Nodes=b2 TRES=cpu=2,gres/gpu=1"});
    kind = settings.empty() ? EditKind::kDelete : EditKind::kUpdate;
  }
  return {StrCat("reservation ", name, " ", settings),
          [=](TestCluster& c) { return c.Reserve(name, settings, kind); }};
}

Action LeasesEdit() {
  const LeaseEdit edit{AnyNode(), OneOf({"", AnyUser()})};
  return {StrCat("lease ", edit.nodes, " ", edit.user), [=](TestCluster& c) {
            return c.Do([&](Core& core) { return core.EditLease(Admin(), edit); });
          }};
}

Action PartitionsEdit() {
  const std::vector<Setting> settings = {
      {"MaxTime", "30"},       {"State", "DOWN"},          {"State", "UP"},
      {"Nodes", "a1,b2"},      {"MaxCPUsPerNode", "3"},    {"Default", "YES"},
      {"PriorityTier", "3"},   {"DenyQos", "low"},         {"MaxNodes", "1"},
      {"DefMemPerCPU", "300"}, {"PriorityJobFactor", "9"}, {"ExclusiveUser", "YES"},
      {"ExclusiveUser", "NO"}};
  const Setting& setting = settings[Below(settings.size())];
  const std::vector<PartitionEdit> edits = {
      {EditKind::kCreate, "more", {{"Nodes", "a1,b1"}, {"MaxCPUsPerNode", "3"}}},
      {EditKind::kDelete, OneOf({"more", "both"})},
      {EditKind::kUpdate, OneOf({"pa", "pb"}), {setting}},
      {EditKind::kUpdate, OneOf({"both", "more"}), {setting}}};
  const PartitionEdit& edit = edits[Below(edits.size())];
  return {StrCat("partition ", edit.name, " edit ", static_cast<int>(edit.kind), " ", setting.key,
                 "=", setting.value),
          [edit](TestCluster& c) {
            return c.Do([&](Core& core) { return core.EditPartition(Admin(), edit); });
          }};
}

Action Reconfiguration(Site& site) {
  const std::string text = "reconfigure " + site.Vary();
  return {text, [config = site.Config(), accounts = site.Accounts()](TestCluster& c) {
            return c.Reconfigure(config, accounts).status();
          }};
}

Action AnyAction(TestCluster& cluster, Site& site) {
  const size_t draw = Below(16);
  if (draw < 5) return Submission();
  if (draw < 9) return AccountsEdit();
  if (draw < 11) return ReservationsEdit(cluster);
  if (draw < 13) return Reconfiguration(site);
  if (draw < 14) return PartitionsEdit();
  if (draw < 15) return LeasesEdit();
  return Below(2) == 0 ? Ending(cluster) : Waiting();
}

TEST(EditsProperty, AnEditedCoreEqualsOneRestartedFromTheStore) {
  constexpr int kSubmissionsFirst = 12;
  constexpr int kActions = 45;
  std::map<std::string, int> successes;  // By the first word of the action.
  EXPECT_TRUE(rc::check([&successes] {
    Site site;
    RC_LOG() << site.Config() << site.Accounts();
    TestCluster edited(site.Config(), site.Accounts());
    TestCluster restarted(site.Config(), site.Accounts());
    for (int step = 0; step < kActions; ++step) {
      const Action action = step < kSubmissionsFirst ? Submission() : AnyAction(edited, site);
      const absl::Status status = action.apply(edited);
      RC_LOG() << action.text << ": " << MessageOf(status) << '\n';
      RC_ASSERT(MessageOf(action.apply(restarted)) == MessageOf(status));
      if (!status.ok() || step < kSubmissionsFirst) continue;
      ++successes[action.text.substr(0, action.text.find(' '))];
      restarted.Restart();
      restarted.Attach();
      const Texts actual = DescribeCluster(edited);
      const Texts expected = DescribeCluster(restarted);
      for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i)
        RC_ASSERT(actual[i] == expected[i]);
      RC_ASSERT(actual.size() == expected.size());
    }
  }));
  for (const char* kind :
       {"sbatch", "end", "wait", "sacctmgr", "reservation", "lease", "partition", "reconfigure"})
    EXPECT_GT(successes[kind], 0) << kind;
}

}  // namespace random_edits
}  // namespace
}  // namespace weft
